//! The vectors of words and sentences that earlier questions needed.

use std::collections::HashMap;

use anyhow::Result;

use super::Purpose;

/// About 30 MB of MiniLM's vectors. A full cache starts again from empty.
const CAPACITY: usize = 20_000;

#[derive(Default)]
pub struct VectorCache(HashMap<(String, Purpose), Vec<f32>>);

impl VectorCache {
    /// `embed` gets the texts that are not in the cache.
    pub fn vectors(
        &mut self,
        texts: &[&str],
        purpose: Purpose,
        embed: impl FnOnce(&[&str]) -> Result<Vec<Vec<f32>>>,
    ) -> Result<Vec<Vec<f32>>> {
        if self.0.len() > CAPACITY {
            self.0.clear();
        }
        let key = |text: &str| (text.to_owned(), purpose);
        let mut new = texts.to_vec();
        new.retain(|text| !self.0.contains_key(&key(text)));
        self.0.extend(new.iter().map(|text| key(text)).zip(embed(&new)?));
        Ok(texts.iter().map(|text| self.0[&key(text)].clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_embedded_once_for_each_purpose() {
        let (mut cache, mut embedded) = (VectorCache::default(), Vec::new());
        let mut lengths = |texts: &[&str], purpose| {
            let embed = |new: &[&str]| {
                embedded.push(new.join(" "));
                Ok(new.iter().map(|text| vec![text.len() as f32]).collect())
            };
            cache.vectors(texts, purpose, embed).unwrap().concat()
        };
        assert_eq!(lengths(&["a", "bb"], Purpose::Query), [1.0, 2.0]);
        assert_eq!(lengths(&["ccc", "a"], Purpose::Query), [3.0, 1.0]);
        assert_eq!(lengths(&["a"], Purpose::Document), [1.0]);
        assert_eq!(embedded, ["a bb", "ccc", "a"]);
    }
}
