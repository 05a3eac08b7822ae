//! The values that a device, a queue or a graph has used last.

use std::any::Any;
use std::sync::{Arc, Mutex};

use crate::Result;
use crate::sync::lock;

const MOST: usize = 32;

type Shared = Arc<dyn Any + Send + Sync>;

/// Pairs of a key and its value, the latest last.
#[derive(Default)]
pub(crate) struct Recent(Mutex<Vec<Shared>>);

impl Recent {
    pub(crate) fn get<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>>
    where
        K: PartialEq + Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        let mut entries = lock(&self.0);
        let found = entries.iter().enumerate().rev().find_map(|(index, entry)| {
            let (known, value) = entry.downcast_ref::<(K, Arc<V>)>()?;
            (*known == key).then(|| (index, value.clone()))
        });
        if let Some((index, value)) = found {
            entries[index..].rotate_left(1);
            return Ok(value);
        }
        // To make a value or to drop one may wait for the device.
        drop(entries);
        let value = Arc::new(make()?);
        let mut entries = lock(&self.0);
        entries.push(Arc::new((key, value.clone())));
        let _oldest = (entries.len() > MOST).then(|| entries.remove(0));
        drop(entries);
        Ok(value)
    }
}
