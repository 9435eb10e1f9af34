//! Finds the labels that a model or a dataset knows, though another kind of table spells them otherwise: a flag
//! is `1`, `true` or `True`, and a whole number `7` or `7.0`.

use foldhash::HashMap;

/// Known labels by their plain spelling. Where two share one, only their exact spellings count.
pub(crate) struct Spellings<T>(HashMap<String, Option<T>>);

impl<T: Copy> Spellings<T> {
    pub(crate) fn of(known: impl Iterator<Item = (impl AsRef<str>, T)>) -> Self {
        let mut spellings = HashMap::default();
        for (label, value) in known {
            spellings.entry(plain(label.as_ref())).and_modify(|shared| *shared = None).or_insert(Some(value));
        }
        Self(spellings)
    }

    pub(crate) fn find(&self, label: &str) -> Option<T> {
        *self.0.get(&plain(label))?
    }
}

/// A series' label has a part for each key.
fn plain(label: &str) -> String {
    label.split('/').map(plain_part).collect::<Vec<_>>().join("/")
}

pub(super) fn plain_part(part: &str) -> &str {
    match part.strip_suffix(".0") {
        Some(whole) if whole.parse::<i128>().is_ok() => whole,
        _ if part.eq_ignore_ascii_case("true") => "1",
        _ if part.eq_ignore_ascii_case("false") => "0",
        _ => part,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_and_whole_numbers_have_other_spellings() {
        let known = ["0", "a/true", "7", "2", "2.0", "v1"].map(String::from);
        let spellings = Spellings::of(known.iter().zip(0..));
        let found = ["False", "a/1.0", "7.0", "007", "2.0", "v1.0"].map(|label| spellings.find(label));
        assert_eq!(found, [Some(0), Some(1), Some(2), None, None, None]);
    }
}
