//! What form controls and Word's form fields show.

use roxmltree::Node;

use crate::archive::Element;
use crate::office::symbols::check_box;

/// For a control of the document's `forms`.
pub fn control(node: Node) -> String {
    let current = |name: &str| node.attr(&format!("current-{name}")).or(node.attr(name));
    let label = node.attr("label").unwrap_or_default();
    match node.name() {
        "checkbox" => format!("{} {label}", check_box(current("state") == Some("checked"))),
        "radio" => format!("{} {label}", check_box(current("selected") == Some("true"))),
        "listbox" => {
            let chosen = |state| {
                let options = node.children().filter(|option| option.attr(state) == Some("true"));
                Vec::from_iter(options.filter_map(|option| option.attr("label"))).join(", ")
            };
            Some(chosen("current-selected"))
                .filter(|now| !now.is_empty())
                .unwrap_or_else(|| chosen("selected"))
        }
        "fixed-text" | "frame" => label.to_owned(),
        "password" | "hidden" | "button" => String::new(),
        _ => current("value").unwrap_or_default().to_owned(),
    }
}

/// For a `fieldmark`, which is how LibreOffice keeps a check box or drop-down that came from Word.
pub fn fieldmark<'a>(node: Node<'a, 'a>) -> Option<&'a str> {
    let values = |name: &'static str| {
        let parameters =
            node.children().filter(move |parameter| parameter.attr("name") == Some(name));
        parameters.filter_map(|parameter| parameter.attr("value"))
    };
    match node.attr("type")?.rsplit('.').next()? {
        "FORMCHECKBOX" => Some(check_box(values("Checkbox_Checked").next() == Some("true"))),
        "FORMDROPDOWN" => {
            let chosen = values("Dropdown_Selected").next().and_then(|index| index.parse().ok());
            values("Dropdown_ListEntry").nth(chosen.unwrap_or(0))
        }
        _ => None,
    }
}
