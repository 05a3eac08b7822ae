//! DLPack's capsules, in both their versions and both directions.

use std::ffi::{CStr, c_void};

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use ucl::DynBuffer;

use crate::buffer::Buffer;

const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    /// Its type and number.
    device: [i32; 2],
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null means row after row.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensor`.
#[repr(C)]
struct Unversioned {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    tensor: Tensor,
}

trait Managed: Sized {
    /// A capsule's name before and after a consumer takes its tensor.
    const NAMES: [&CStr; 2];

    fn new(tensor: Tensor, flags: u64) -> Self;

    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)>;

    /// Its tensor and flags, unless it is of a later version.
    fn contents(&self) -> Option<(&Tensor, u64)>;
}

impl Managed for Unversioned {
    const NAMES: [&CStr; 2] = [c"dltensor", c"used_dltensor"];

    fn new(tensor: Tensor, _: u64) -> Self {
        Self { tensor, context: std::ptr::null_mut(), deleter: Some(delete::<Self>) }
    }

    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)> {
        self.deleter
    }

    fn contents(&self) -> Option<(&Tensor, u64)> {
        Some((&self.tensor, 0))
    }
}

impl Managed for Versioned {
    const NAMES: [&CStr; 2] = [c"dltensor_versioned", c"used_dltensor_versioned"];

    fn new(tensor: Tensor, flags: u64) -> Self {
        Self {
            version: [1, 0],
            context: std::ptr::null_mut(),
            deleter: Some(delete::<Self>),
            flags,
            tensor,
        }
    }

    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)> {
        self.deleter
    }

    fn contents(&self) -> Option<(&Tensor, u64)> {
        (self.version[0] == 1).then_some((&self.tensor, self.flags))
    }
}

/// What an exported tensor points into. None of it needs the GIL, as a deleter may run without.
#[repr(C)]
struct Exported<M> {
    managed: M,
    lengths: [Vec<i64>; 2],
    buffer: DynBuffer,
}

unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: `export` boxed it as the first field, and a deleter is called once.
    drop(unsafe { Box::from_raw(managed.cast::<Exported<M>>()) });
}

/// Deletes a capsule's tensor, unless a consumer has taken it.
unsafe extern "C" fn destroy<M: Managed>(capsule: *mut ffi::PyObject) {
    let name = M::NAMES[0].as_ptr();
    // SAFETY: Python calls this with the GIL, and a capsule of that name owns an `M`.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, name) == 1 {
            let managed = ffi::PyCapsule_GetPointer(capsule, name).cast::<M>();
            // A deleter may run Python code, which must not see an exception that is on its way.
            let [mut kind, mut value, mut traceback] = [std::ptr::null_mut(); 3];
            ffi::PyErr_Fetch(&raw mut kind, &raw mut value, &raw mut traceback);
            (*managed).deleter().inspect(|deleter| deleter(managed));
            ffi::PyErr_Restore(kind, value, traceback);
        }
    }
}

/// # Safety
/// The caller owns `managed`, and hands it over.
unsafe fn capsule_of<M: Managed>(py: Python<'_>, managed: *mut M) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the caller's promise, and the name is static.
    unsafe {
        let capsule = ffi::PyCapsule_New(managed.cast(), M::NAMES[0].as_ptr(), Some(destroy::<M>));
        Bound::from_owned_ptr_or_err(py, capsule)
    }
}

/// A tensor as Python describes it: `Tensor` in `_ucl.pyi`.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Description {
    address: usize,
    device: (i32, i32),
    /// The code, bits and lanes of its type.
    element: (u8, u8, u16),
    shape: Vec<i64>,
    strides: Option<Vec<i64>>,
    is_read_only: bool,
}

fn export<'py, M: Managed>(
    py: Python<'py>,
    buffer: &Buffer,
    it: Description,
    flags: u64,
) -> PyResult<Bound<'py, PyAny>> {
    let (lengths, (code, bits, lanes)) = ([it.shape, it.strides.unwrap_or_default()], it.element);
    if lengths[0].len() != lengths[1].len() {
        return Err(PyBufferError::new_err("a tensor needs a stride for each axis"));
    }
    let tensor = Tensor {
        data: std::ptr::with_exposed_provenance_mut(it.address),
        device: it.device.into(),
        ndim: lengths[0].len() as i32,
        code,
        bits,
        lanes,
        shape: lengths[0].as_ptr(),
        strides: lengths[1].as_ptr(),
        byte_offset: 0,
    };
    let exported =
        Exported { managed: M::new(tensor, flags), lengths, buffer: buffer.buffer.clone() };
    // SAFETY: the box is new, and its deleter frees it.
    unsafe { capsule_of(py, Box::into_raw(Box::new(exported)).cast::<M>()) }
}

/// A capsule that keeps `buffer`, which `tensor` describes.
#[pyfunction]
pub fn export_tensor<'py>(
    py: Python<'py>,
    buffer: &Buffer,
    tensor: Description,
    is_versioned: bool,
    is_copied: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let flags =
        if tensor.is_read_only { READ_ONLY } else { 0 } | if is_copied { IS_COPIED } else { 0 };
    let export = if is_versioned { export::<Versioned> } else { export::<Unversioned> };
    export(py, buffer, tensor, flags)
}

type Imported<'py> = (Description, Bound<'py, PyAny>);

fn import<'py, M: Managed>(capsule: &Bound<'py, PyAny>) -> PyResult<Option<Imported<'py>>> {
    let [fresh, used] = M::NAMES.map(CStr::as_ptr);
    // SAFETY: by the protocol, a capsule of that name owns an `M`, and hands it to who renames it.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule.as_ptr(), fresh) != 1 {
            return Ok(None);
        }
        let managed = ffi::PyCapsule_GetPointer(capsule.as_ptr(), fresh).cast::<M>();
        let later = || PyBufferError::new_err("the tensor has a version of DLPack after 1");
        let (tensor, flags) = (*managed).contents().ok_or_else(later)?;
        let lengths =
            |first: *const i64| (0..tensor.ndim).map(|axis| *first.add(axis as usize)).collect();
        let description = Description {
            address: tensor.data.expose_provenance() + tensor.byte_offset as usize,
            device: tensor.device.into(),
            element: (tensor.code, tensor.bits, tensor.lanes),
            shape: lengths(tensor.shape),
            strides: (!tensor.strides.is_null()).then(|| lengths(tensor.strides)),
            is_read_only: flags & READ_ONLY != 0,
        };
        ffi::PyCapsule_SetName(capsule.as_ptr(), used);
        Ok(Some((description, capsule_of(capsule.py(), managed)?)))
    }
}

/// Takes a capsule's tensor, and gives it with a Python object that owns it. So its deleter runs
/// with the GIL, which some need.
#[pyfunction]
pub fn import_tensor<'py>(capsule: &Bound<'py, PyAny>) -> PyResult<Imported<'py>> {
    let imported = import::<Versioned>(capsule)?
        .map_or_else(|| import::<Unversioned>(capsule), |it| Ok(Some(it)))?;
    imported
        .ok_or_else(|| PyBufferError::new_err("`__dlpack__` gave no capsule, or one that was used"))
}
