//! ucl's errors as Python's exceptions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Error>;

/// Lets `?` take the errors of both sides.
pub enum Error {
    Ucl(ucl::Error),
    Python(PyErr),
}

impl From<ucl::Error> for Error {
    fn from(error: ucl::Error) -> Self {
        Self::Ucl(error)
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Python(error) => error,
            // Ctrl-C also ends a compiler, whose failure is then not the news.
            Error::Ucl(error) => Python::attach(|py| {
                let made = py.check_signals().and_then(|()| exception(py, &error));
                made.map_or_else(|other| other, Self::from_value)
            }),
        }
    }
}

pub fn exception<'py>(py: Python<'py>, error: &ucl::Error) -> PyResult<Bound<'py, PyAny>> {
    let parts = (format!("{:?}", error.kind()), error.to_string(), error.log());
    py.import("ucl._errors")?.call_method1("of_kind", parts)
}

/// What `name` stands for among the `choices` of `what`.
pub fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| format!("'{}'", choice.0)).collect();
        PyValueError::new_err(format!("{what} is one of {}, not '{name}'", names.join(", ")))
    })
}
