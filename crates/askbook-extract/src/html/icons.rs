//! Elements that show something other than text: pictures, icons, tick boxes and embedded objects.

use std::sync::LazyLock;

use regex::Regex;
use scraper::ElementRef;

use super::content::has_text;
use crate::builder::Builder;

/// Adds what the element stands for, and says whether it is such an element.
pub fn add(builder: &mut Builder, element: ElementRef) -> bool {
    let label = element.attr("aria-label").or(element.attr("title"));
    match element.value().name() {
        "img" if is_decoration(element) => builder.keep_apart(),
        "img" => {
            let alt = element.attr("alt").filter(|alt| !alt.trim().is_empty());
            builder.picture(alt.or(label).unwrap_or_default());
        }
        "svg" => {
            let title = element.child_elements().find(|child| child.value().name() == "title");
            let label = label.or(title.and_then(|title| title.text().next()));
            builder.picture(label.or(tick_or_cross(element)).unwrap_or_default());
        }
        "iframe" | "object" | "embed" | "video" | "audio" | "canvas" => builder.embedded_object(),
        "input" => {
            if element
                .attr("type")
                .is_some_and(|kind| ["checkbox", "radio"].contains(&&*kind.to_lowercase()))
            {
                builder.picture(if element.attr("checked").is_some() { "[x]" } else { "[ ]" });
            }
        }
        // An icon font draws into an empty element.
        "i" | "span" if !element.has_children() || is_icon_font(element) && !has_text(element) => {
            let is_icon = is_icon_font(element) || element.attr("role") == Some("img");
            if let Some(label) = label.filter(|_| is_icon).or(tick_or_cross(element)) {
                builder.picture(label);
            }
        }
        _ => return false,
    }
    true
}

/// A spacer, a rule, or a picture that the page itself says is no content.
fn is_decoration(picture: ElementRef) -> bool {
    let is_thin = |side| {
        picture.attr(side).and_then(|size| size.parse().ok()).is_some_and(|size: u32| size <= 3)
    };
    is_thin("width")
        || is_thin("height")
        || picture.attr("role") == Some("presentation")
        || picture.attr("src").is_some_and(|source| source.ends_with("spacer.gif"))
}

fn is_icon_font(element: ElementRef) -> bool {
    element.value().classes().any(|class| class.contains("icon") || class.starts_with("fa-"))
}

/// By the class names of Font Awesome, Bootstrap, Atlassian and their like.
fn tick_or_cross(element: ElementRef) -> Option<&'static str> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:fa|bi|mdi|lucide|[\w-]*icon(?:font)?)-(?:(check|checkmark|tick|ok|approve)|times|xmark|x|cross|remove)(?:-circle|-square|-lg|-fill)*$")
            .expect("a valid pattern")
    });
    let mark = element.value().classes().find_map(|class| MARK.captures(class))?;
    Some(if mark.get(1).is_some() { "✓" } else { "✗" })
}
