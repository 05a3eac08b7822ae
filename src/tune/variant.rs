//! One choice of block and macro values. Its serialised form is part of the tuning file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::{Device, ErrorKind, Result, Shape, Source, plain_value};

/// A block and macro values, and the source that they were tried on. It prints as
/// `block 16 x 16, TILE=16`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    block: Option<Vec<usize>>,
    #[serde(deserialize_with = "each_once")]
    defines: BTreeMap<String, String>,
    /// Release 0.1.0 stored none.
    #[serde(rename = "tuned_for", default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(skip)]
    questions: Questions,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Origin {
    kernel: String,
    sha256: String,
    /// What a later release added, which storing keeps.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// Where a variant notes the macros that it is asked for, if anywhere. One that only the closure of
/// a search reads is no mistake.
#[derive(Clone, Debug, Default)]
pub(super) struct Questions(Option<Arc<Mutex<BTreeSet<String>>>>);

impl Questions {
    pub fn new() -> Self {
        Self(Some(Arc::default()))
    }

    pub fn is_empty(&self) -> bool {
        self.names().is_none_or(|names| names.is_empty())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names().is_some_and(|names| names.contains(name))
    }

    fn note(&self, name: &str) {
        self.names().map(|mut names| names.insert(name.into()));
    }

    fn names(&self) -> Option<MutexGuard<'_, BTreeSet<String>>> {
        self.0.as_ref().map(|names| names.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// They are no part of what a variant is.
impl PartialEq for Questions {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Questions {}

impl Variant {
    pub(super) fn new(defines: BTreeMap<String, String>) -> Self {
        Self { defines, ..Self::default() }
    }

    pub(super) fn set_block(&mut self, block: Option<Vec<usize>>) {
        self.block = block;
    }

    pub(super) fn set_origin(&mut self, kernel: &str, sha256: String) {
        self.origin = Some(Origin { kernel: kernel.into(), sha256, unknown: Map::new() });
    }

    pub(super) fn noting(&self, questions: &Questions) -> Self {
        Self { questions: questions.clone(), ..self.clone() }
    }

    /// The name of the kernel that it was tuned for. An entry of release 0.1.0 does not tell.
    pub fn kernel(&self) -> Option<&str> {
        self.origin.as_ref().map(|origin| origin.kernel.as_str())
    }

    /// Whether `source` is the one that it was tuned for, or it does not tell.
    pub fn suits(&self, device: &Device, source: &Source) -> Result<bool> {
        let Some(origin) = &self.origin else { return Ok(true) };
        match device.program(&self.apply(source)).digest() {
            // The source that it was tuned for built with these macros.
            Err(error) if error.kind() == ErrorKind::Build => Ok(false),
            digest => Ok(digest? == origin.sha256),
        }
    }

    /// The block's lengths, if blocks were searched.
    pub fn block(&self) -> Option<&[usize]> {
        self.block.as_deref()
    }

    /// The macros and their values, by name.
    pub fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defines.keys().for_each(|name| self.questions.note(name));
        self.defines.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// One macro's value, with an integer as its bare digits.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.questions.note(name);
        self.defines.get(name).map(|text| plain_value(text))
    }

    /// `source` with these macros. If it is another source than the one that was tuned, or was
    /// edited since, its build fails with the kind `Stale`.
    pub fn apply(&self, source: &Source) -> Source {
        let source =
            self.defines().fold(source.clone(), |all, (name, value)| all.define(name, value));
        let Some(Origin { kernel, sha256, .. }) = &self.origin else { return source };
        let refusal = format!(
            "the winner for `{kernel}` ({self}) was tuned for another source, or before this one was edited; tune again"
        );
        source.require_digest(sha256, refusal)
    }

    /// A size that depends on macros, such as `4194304/PER`, as [`Source::evaluate`] finds it for
    /// `source` with these.
    pub fn evaluate(&self, source: &Source, formula: &str) -> Result<usize> {
        self.apply_for(source, formula).evaluate(formula)
    }

    /// The same where a remainder is an error.
    pub fn evaluate_exactly(&self, source: &Source, formula: &str) -> Result<usize> {
        self.apply_for(source, formula).evaluate_exactly(formula)
    }

    /// Only the macros that `formula` names count as read.
    fn apply_for(&self, source: &Source, formula: &str) -> Source {
        let words = formula.split(|c: char| !c.is_alphanumeric() && c != '_');
        words
            .filter(|word| self.defines.contains_key(*word))
            .for_each(|it| self.questions.note(it));
        let define = |all: Source, (name, value): (&String, &String)| all.define(name, value);
        self.defines.iter().fold(source.clone(), define)
    }

    /// `shape` with this block, if there is one.
    pub fn shape(&self, shape: Shape) -> Shape {
        match self.block() {
            Some(&[x]) => shape.block(x),
            Some(&[x, y]) => shape.block([x, y]),
            Some(&[x, y, z]) => shape.block([x, y, z]),
            _ => shape,
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths =
            |block: &[usize]| block.iter().map(usize::to_string).collect::<Vec<_>>().join(" x ");
        let block = self.block().map(|block| format!("block {}", lengths(block)));
        let parts: Vec<_> = block
            .into_iter()
            .chain(
                self.defines.iter().map(|(name, value)| format!("{name}={}", plain_value(value))),
            )
            .collect();
        f.pad(&if parts.is_empty() { "the defaults".into() } else { parts.join(", ") })
    }
}

/// A map would let the last of two values for one name win.
fn each_once<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    struct Defines;

    impl<'de> Visitor<'de> for Defines {
        type Value = BTreeMap<String, String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(r#"macros and their values, such as {"TILE": "16"}"#)
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut defines = BTreeMap::new();
            while let Some((name, value)) = entries.next_entry::<String, String>()? {
                if defines.insert(name.clone(), value).is_some() {
                    return Err(de::Error::custom(format!("the macro `{name}` is given twice")));
                }
            }
            Ok(defines)
        }
    }

    from.deserialize_map(Defines)
}
