//! NumPy's files.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use ucl::npy::{self, Archive, Data, NewArchive, Stored};
use ucl::{DynBuffer, Error, ErrorKind, Result};

use crate::buffer::{allocate, ucl_buffer};
use crate::crossing::{self, Strings, describe, give, path_at, read_struct, span, text};
use crate::exclusive::exclusive;
use crate::handle::{Kind, Object, get, make};
use crate::queue::ucl_queue;
use crate::status::{call, invalid, ucl_status};
use crate::types::{number_of, type_of, ucl_type};

/// A .npz file that is being written, such as a checkpoint. It takes its name only at
/// ucl_archive_finish, and only if every array was added. Until then the old file stays, whether the
/// disk fills, the process is killed or this is released.
pub struct ucl_new_archive(Mutex<Option<NewArchive>>);

impl Object for ucl_new_archive {
    const KIND: Kind = Kind::NewArchive;
}

/// The arrays of an open .npz file, or the one of a .npy file. Each gives its elements in row-major
/// order, as any type that holds them exactly. A vector takes the last axis for its lanes, or a
/// complex number. A struct takes fields by their names, or else the last axis for its numbers.
pub struct ucl_archive {
    arrays: Arrays,
    strings: Strings,
}

enum Arrays {
    One(Box<Stored>),
    Named(Archive),
}

impl Object for ucl_archive {
    const KIND: Kind = Kind::Archive;
}

impl ucl_archive {
    unsafe fn stored(&self, name: *const c_char, rounds: bool) -> Result<Stored> {
        let stored = match &self.arrays {
            Arrays::One(stored) => (**stored).clone(),
            Arrays::Named(archive) => archive.get(text(name, "the name")?)?,
        };
        Ok(if rounds { stored.rounding() } else { stored })
    }

    fn names(&self) -> Box<dyn ExactSizeIterator<Item = &str> + '_> {
        match &self.arrays {
            Arrays::One(_) => Box::new([""].into_iter()),
            Arrays::Named(archive) => Box::new(archive.names()),
        }
    }
}

/// A flag of ucl_data: its vectors of two `float`s or `double`s are saved as complex numbers.
pub const UCL_DATA_COMPLEX: u32 = 256;
/// A number that is loaded may become the nearest one of a floating-point type.
pub const UCL_DATA_ROUNDING: u32 = 512;

/// An array to save, or the place for one to load. UCL_DEVICE_DATA, UCL_HOST_DATA and UCL_VALUE_DATA
/// write one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_data {
    /// sizeof(ucl_data)
    pub size: usize,
    /// A buffer, matrix or view, or NULL for the host's elements.
    pub buffer: *mut ucl_buffer,
    /// The first of the host's elements, which have no gaps.
    pub address: *mut c_void,
    /// Their type.
    pub element: ucl_type,
    /// 0 or UCL_DATA_ flags.
    pub flags: u32,
    /// The number of axes. With 0, a buffer has its own shape, and the host has one value.
    pub rank: usize,
    /// The length of each axis. The last varies fastest.
    pub shape: [usize; 16],
}

impl ucl_data {
    fn lengths(&self) -> Result<&[usize]> {
        self.shape.get(..self.rank).ok_or_else(|| invalid("a ucl_data has at most 16 axes"))
    }

    fn has(&self, flag: u32) -> Result<bool> {
        crossing::flags(self.flags, UCL_DATA_COMPLEX | UCL_DATA_ROUNDING).map(|has| has(flag))
    }

    /// With no type for the host's elements, it is the buffer that is missing.
    unsafe fn on_device<'a>(&self) -> Result<Option<&'a DynBuffer>> {
        let is_on_device = !self.buffer.is_null() || self.element == 0;
        is_on_device.then(|| get(self.buffer).map(|buffer| &buffer.0)).transpose()
    }

    fn on_host(&self) -> Result<*mut [u8]> {
        let count = self.lengths()?.iter().fold(1, |count, &it| it.saturating_mul(count));
        span(self.address, count, type_of(self.element)?.size(), "the host's array")
    }

    unsafe fn data<'a>(&self, queue: *mut ucl_queue) -> Result<Data<'a>> {
        let data = match (self.on_device()?, self.lengths()?) {
            (Some(buffer), []) => Data::device(&get(queue)?.0, buffer),
            (Some(buffer), shape) => Data::device(&get(queue)?.0, buffer).shape(shape),
            (None, shape) => Data::bytes(type_of(self.element)?, &*self.on_host()?).shape(shape),
        };
        Ok(if self.has(UCL_DATA_COMPLEX)? { data.complex() } else { data })
    }
}

/// Writes one array as a .npy file. The old file stays unless the new one is whole. For a buffer, it
/// waits for the work so far, and fails if the elements came from work that failed. The host's
/// elements need no queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_npy_save(
    path: *const c_char,
    queue: *mut ucl_queue,
    from: *const ucl_data,
) -> ucl_status {
    call(|| npy::save(path_at(path)?, read_struct(from)?.data(queue)?))
}

/// Opens a .npy file as an archive of one array, for which any name will do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_npy_open(
    path: *const c_char,
    archive: Option<&mut *mut ucl_archive>,
) -> ucl_status {
    make(archive, || {
        let arrays = Arrays::One(Box::new(npy::open(path_at(path)?)?));
        Ok(ucl_archive { arrays, strings: Strings::new() })
    })
}

/// Starts a .npz file. Of what is at `path`, only another archive of arrays is replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_create(
    path: *const c_char,
    archive: Option<&mut *mut ucl_new_archive>,
) -> ucl_status {
    make(archive, || Ok(ucl_new_archive(Some(NewArchive::create(path_at(path)?)?).into())))
}

fn finished() -> Error {
    invalid("the archive is finished already")
}

/// Writes an array into it, as ucl_npy_save does. After a failure, every call on it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_add(
    archive: *mut ucl_new_archive,
    name: *const c_char,
    queue: *mut ucl_queue,
    from: *const ucl_data,
) -> ucl_status {
    call(|| {
        let mut archive = exclusive(&get(archive)?.0)?;
        let archive = archive.as_mut().ok_or_else(finished)?;
        let mut add = || archive.add(text(name, "the name")?, read_struct(from)?.data(queue)?);
        add().inspect_err(|error| archive.fail(error.clone()))
    })
}

/// Puts the file in the old one's place, once all of it is on the disk. Then release the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_finish(archive: *mut ucl_new_archive) -> ucl_status {
    call(|| exclusive(&get(archive)?.0)?.take().ok_or_else(finished)?.finish())
}

/// Opens a .npz file, compressed or not. All that it gives is of that file, even if another takes
/// its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_open(
    path: *const c_char,
    archive: Option<&mut *mut ucl_archive>,
) -> ucl_status {
    make(archive, || {
        let arrays = Arrays::Named(Archive::open(path_at(path)?)?);
        Ok(ucl_archive { arrays, strings: Strings::new() })
    })
}

/// How many arrays it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_count(
    archive: *mut ucl_archive,
    count: Option<&mut usize>,
) -> ucl_status {
    give(count, || Ok(get(archive)?.names().len()))
}

/// The name at `index` among its sorted names, which lasts as long as the archive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_name(
    archive: *mut ucl_archive,
    index: usize,
    name: Option<&mut *const c_char>,
) -> ucl_status {
    give(name, || {
        let archive = get(archive)?;
        let count = archive.names().len();
        let missing = || invalid(format!("the index {index} is not within {count} arrays"));
        Ok(archive.strings.keep(archive.names().nth(index).ok_or_else(missing)?))
    })
}

/// Sets the `element`, `rank` and `shape` that an array has as `type`, or with 0 as its own. The
/// other fields become 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_describe(
    archive: *mut ucl_archive,
    name: *const c_char,
    r#type: ucl_type,
    info: *mut ucl_data,
) -> ucl_status {
    describe(info, || {
        let stored = get(archive)?.stored(name, false)?;
        let element = if r#type == 0 { number_of(stored.element()?) } else { r#type };
        let (lengths, mut info) =
            (stored.shape_as(type_of(element)?)?, std::mem::zeroed::<ucl_data>());
        let too_many = || Error::new(ErrorKind::Unsupported, "the array has more than 16 axes");
        info.shape.get_mut(..lengths.len()).ok_or_else(too_many)?.copy_from_slice(&lengths);
        Ok(ucl_data { element, rank: lengths.len(), ..info })
    })
}

/// A new buffer with an array's elements as `type`, which is a matrix if they have two axes. `flags`
/// has UCL_MEMORY_ flags, and perhaps UCL_DATA_ROUNDING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_load(
    archive: *mut ucl_archive,
    name: *const c_char,
    queue: *mut ucl_queue,
    r#type: ucl_type,
    flags: u32,
    buffer: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(buffer, || {
        let stored = get(archive)?.stored(name, flags & UCL_DATA_ROUNDING != 0)?;
        let size = match stored.shape_as(type_of(r#type)?)?[..] {
            [rows, columns] => [rows, columns],
            ref lengths => [1, lengths.iter().fold(1, |count, &it| it.saturating_mul(count))],
        };
        let mut buffer = allocate(queue, r#type, size, flags & !UCL_DATA_ROUNDING)?;
        stored.load_into(&get(queue)?.0, &mut buffer.0).map(|()| buffer)
    })
}

/// Replaces the elements of `to` with an array's. They have one shape, or one count if either has
/// fewer than two axes. After a failure on the way, the host has a part of it, and a buffer is spoiled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_archive_load_into(
    archive: *mut ucl_archive,
    name: *const c_char,
    queue: *mut ucl_queue,
    to: *const ucl_data,
) -> ucl_status {
    call(|| {
        let to = read_struct(to)?;
        let stored = get(archive)?.stored(name, to.has(UCL_DATA_ROUNDING)?)?;
        match (to.on_device()?, to.lengths()?) {
            (Some(buffer), []) => stored.load_into(&get(queue)?.0, &mut buffer.clone()),
            (Some(buffer), shape) => {
                stored.require_shape(buffer.element(), shape)?;
                stored.ignoring_shape().load_into(&get(queue)?.0, &mut buffer.clone())
            }
            (None, shape) => {
                stored.require_shape(type_of(to.element)?, shape)?;
                stored.read_bytes(type_of(to.element)?, &mut *to.on_host()?)
            }
        }
    })
}
