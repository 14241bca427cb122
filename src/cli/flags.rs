//! Names the flags that mend an error.

use crate::setting::{BadSetting, Setting};
use crate::store::Unusable;

/// Such as " See --docs.", or nothing.
pub fn hint(error: &anyhow::Error) -> String {
    let settings = match (error.downcast_ref::<BadSetting>(), error.downcast_ref()) {
        (Some(bad), _) => bad.settings,
        (_, Some(Unusable::Damaged(_))) => &[Setting::Rebuild, Setting::Docs],
        (_, Some(Unusable::Newer(..))) => &[Setting::Index],
        _ => return String::new(),
    };
    let flag = |setting: &Setting| match setting {
        Setting::Docs => "--docs",
        Setting::Exclude => "--exclude",
        Setting::Index => "--index",
        Setting::Rebuild => "`askbook index --rebuild`",
        Setting::Embedder => "--embedder",
        Setting::ChunkTokens => "--chunk-tokens",
        Setting::Overlap => "--overlap",
    };
    format!(" See {}.", Vec::from_iter(settings.iter().map(flag)).join(", "))
}
