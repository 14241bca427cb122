//! Writes an equation on one line, as it would be typed: "1 1/2", "(a+b)/2", "x^2", "√(x+1)".

use roxmltree::Node;

use crate::archive::{Element, raw_text};

/// Office Math, as in Word and PowerPoint.
pub fn from_omml(node: Node) -> String {
    let part = |name| node.child(name).map(from_omml).unwrap_or_default();
    let each = |name: &str| -> Vec<String> {
        node.children().filter(|child| child.name() == name).map(from_omml).collect()
    };
    let properties = || node.child(&format!("{}Pr", node.name()));
    let setting = |name, default| {
        let value = properties().and_then(|all| all.child(name)?.attr("val"));
        // Each is one sign, and a separator is repeated.
        value.map_or(default, |value| &value[..value.ceil_char_boundary(value.len().min(8))])
    };
    match node.name() {
        "t" => raw_text(node),
        "r" if is_struck_or_hidden(node) => String::new(),
        "f" if setting("type", "bar") == "noBar" => format!("{}, {}", part("num"), part("den")),
        "f" => fraction(&part("num"), &part("den")),
        "sSub" | "sSup" | "sSubSup" => scripts(grouped(&part("e")), &part("sub"), &part("sup")),
        "sPre" => scripts(String::new(), &part("sub"), &part("sup")) + " " + &part("e"),
        "limLow" => scripts(part("e"), &part("lim"), ""),
        "limUpp" => scripts(part("e"), "", &part("lim")),
        "rad" => root(&part("deg"), &part("e")),
        "nary" => {
            scripts(setting("chr", "∫").into(), &part("sub"), &part("sup")) + " " + &part("e")
        }
        "func" => part("fName") + " " + &part("e"),
        "acc" => part("e") + setting("chr", "\u{302}"),
        "d" => {
            let inside = each("e").join(setting("sepChr", "|"));
            [setting("begChr", "("), &inside, setting("endChr", ")")].concat()
        }
        "m" => each("mr").join("; "),
        "mr" => each("e").join(", "),
        "eqArr" => each("e").join("; "),
        "oMathPara" => each("oMath").join("; "),
        "del" | "moveFrom" => String::new(),
        _ => sequence(node, from_omml, |child| child.name() == "r"),
    }
}

fn is_struck_or_hidden(run: Node) -> bool {
    let mut flags = run.children().filter(|child| child.name() == "rPr").flat_map(|p| p.children());
    flags.any(|flag| {
        matches!(flag.name(), "strike" | "dstrike" | "vanish")
            && !matches!(flag.attr("val"), Some("0" | "false" | "off"))
    })
}

/// MathML, as in OpenDocument.
pub fn from_mathml(node: Node) -> String {
    let parts = || node.children().filter(Node::is_element).map(from_mathml);
    let first_three = || {
        let mut parts = parts();
        [(); 3].map(|()| parts.next().unwrap_or_default())
    };
    match node.name() {
        "mi" | "mn" | "mo" | "ms" => raw_text(node).trim().to_owned(),
        "mtext" => format!(" {} ", raw_text(node)),
        "mspace" => " ".into(),
        "annotation" | "annotation-xml" | "mphantom" => String::new(),
        "msqrt" => root("", &sequence(node, from_mathml, |_| false)),
        "mfenced" => {
            let (open, close) = (node.attr("open"), node.attr("close"));
            let inside = Vec::from_iter(parts()).join(", ");
            [open.unwrap_or("("), &inside, close.unwrap_or(")")].concat()
        }
        "mtable" => Vec::from_iter(parts()).join("; "),
        "mtr" => Vec::from_iter(parts()).join(", "),
        name @ ("mfrac" | "mroot" | "msup" | "mover" | "msub" | "munder" | "msubsup"
        | "munderover") => {
            let [first, second, third] = first_three();
            match name {
                "mfrac" => fraction(&first, &second),
                "mroot" => root(&second, &first),
                "msup" | "mover" => scripts(grouped(&first), "", &second),
                _ => scripts(grouped(&first), &second, &third),
            }
        }
        _ => sequence(node, from_mathml, |child| {
            child.name() == "mi" && raw_text(child).chars().count() == 1
        }),
    }
}

/// The children in a row. Only two that are plain text may run together, or a whole number and a
/// fraction would become one number.
fn sequence(parent: Node, write: fn(Node) -> String, is_plain: fn(Node) -> bool) -> String {
    let (mut text, mut was_plain) = (String::new(), true);
    for child in parent.children().filter(Node::is_element) {
        let part = write(child);
        if part.is_empty() {
            continue;
        }
        let touches = text.ends_with(|c: char| c.is_alphanumeric() || c == ')')
            && part.starts_with(|c: char| c.is_alphanumeric() || c == '(' && child.name() != "d");
        if touches && !(was_plain && is_plain(child)) {
            text.push(' ');
        }
        text += &part;
        was_plain = is_plain(child);
    }
    text
}

fn fraction(numerator: &str, denominator: &str) -> String {
    format!("{}/{}", grouped(numerator), grouped(denominator))
}

fn root(degree: &str, of: &str) -> String {
    match degree.trim() {
        "" | "2" => format!("√{}", grouped(of)),
        degree => format!("{}^(1/{})", grouped(of), grouped(degree)),
    }
}

fn scripts(mut base: String, lower: &str, upper: &str) -> String {
    for (sign, script) in [("_", lower), ("^", upper)] {
        if !script.trim().is_empty() {
            base.extend([sign, &grouped(script)]);
        }
    }
    base
}

/// In brackets, unless it is one sign, number or word, or is in brackets already.
fn grouped(text: &str) -> String {
    let text = text.trim();
    let is_number = text.chars().all(|c| c.is_numeric() || ".,".contains(c));
    let is_word = text.chars().all(char::is_alphabetic);
    let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let is_bracketed = inside.is_some_and(|inside| !inside.contains(['(', ')']));
    if is_number || is_word || is_bracketed || text.chars().count() == 1 {
        text.to_owned()
    } else {
        format!("({text})")
    }
}
