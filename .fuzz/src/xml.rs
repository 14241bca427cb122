//! Mutates XML by whole elements and values. Most changes to single bytes leave it ill-formed,
//! and then never reach a reader.

use std::ops::Range;

use fastrand::Rng;

const EXTREMES: [&str; 12] =
    ["", "0", "1", "2", "-1", "9", "255", "65536", "4294967295", "1e38", "é", "🧾 \u{AD}"];

/// A libFuzzer mutator: the input is `data[..size]`, and may grow to `most` bytes.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    match restructured(&data[..size], &mut random).filter(|new| new.len() <= most) {
        Some(new) => {
            data[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}

fn restructured(xml: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let (elements, values) = spans(xml);
    let (element, other) = (random.choice(&elements)?.clone(), random.choice(&elements)?.clone());
    let (replaced, new): (Range<usize>, &[u8]) = match random.u8(..7) {
        0 => (element, b""),
        1 => (element, &xml[other]),
        2 => (element.start..element.start, &xml[other]),
        3 => (random.choice(&values)?.clone(), &xml[random.choice(&values)?.clone()]),
        4 => (random.choice(&values)?.clone(), random.choice(EXTREMES)?.as_bytes()),
        _ => return None,
    };
    Some([&xml[..replaced.start], new, &xml[replaced.end..]].concat())
}

/// Where the elements are, and the attributes' values and the texts.
fn spans(xml: &[u8]) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let (mut elements, mut values, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let (mut tag, mut quote, mut text) = (None, None, 0);
    for (at, &byte) in xml.iter().enumerate() {
        match (byte, tag) {
            (b'<', _) => {
                values.extend((text < at && !open.is_empty()).then_some(text..at));
                (tag, quote) = (Some(at), None);
            }
            (b'"' | b'\'', Some(_)) => match quote.take() {
                Some(start) => values.push(start..at),
                None => quote = Some(at + 1),
            },
            (b'>', Some(start)) => {
                match (xml[start + 1], xml[at - 1]) {
                    (b'?' | b'!', _) => {}
                    (b'/', _) => elements.extend(open.pop().map(|start| start..at + 1)),
                    (_, b'/') => elements.push(start..at + 1),
                    _ => open.push(start),
                }
                (tag, text) = (None, at + 1);
            }
            _ => {}
        }
    }
    (elements, values)
}
