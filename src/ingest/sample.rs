//! The sample handbook, compiled in so that the binary works alone.

pub const PAGES: [(&str, &str); 5] = [
    ("company.md", include_str!("../../handbook/company.md")),
    ("engineering.md", include_str!("../../handbook/engineering.md")),
    ("expenses.md", include_str!("../../handbook/expenses.md")),
    ("time-off.md", include_str!("../../handbook/time-off.md")),
    ("working-here.md", include_str!("../../handbook/working-here.md")),
];
