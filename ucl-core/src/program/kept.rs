//! Programs that stay loaded as long as their device is open, and do not keep it open.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use super::{Code, Program, Source};
use crate::caller::require_free_caller;
use crate::sync::lock;
use crate::{Device, Result};

impl Device {
    /// The program that this device keeps under `key`, built from `source` by the first call that
    /// succeeds. It is for libraries, which have nowhere to hold a [`Program`] between calls.
    ///
    /// Keys of different types never match, so a private type makes a private cache. A key must
    /// not hold the device. Threads that ask together may each call `source`.
    ///
    /// ```
    /// #[derive(Clone, PartialEq, Eq, Hash)]
    /// struct Key;
    ///
    /// let device = ucl::open_default()?;
    /// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
    /// device.kept_program(&Key, || Ok(ucl::Source::from_text(source)))?;
    /// device.kept_program(&Key, || unreachable!("it is built already"))?.kernel("add")?;
    /// # Ok::<(), ucl::Error>(())
    /// ```
    pub fn kept_program<K: Clone + Hash + Eq + Send + Sync + 'static>(
        &self,
        key: &K,
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<Program> {
        require_free_caller()?;
        let slot: Arc<Mutex<Option<Arc<Code>>>> = self.0.kept_programs.get(key);
        if let Some(code) = lock(&slot).clone() {
            return Program::over(self, code, true);
        }
        let builder = self.program(&source()?);
        // Threads that want it together build it once.
        let code = match &mut *lock(&slot) {
            Some(code) => code.clone(),
            empty => empty.insert(builder.build()?.0.code.clone()).clone(),
        };
        Program::over(self, code, true)
    }
}
