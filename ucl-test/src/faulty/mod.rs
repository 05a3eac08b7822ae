//! Small faulty kernels, each with a mended twin, for the checking mode and for other tools.
//!
//! A line `//: ITEMS/BLOCK | ARGUMENTS | REPORT` starts each. The report is what follows "work-item",
//! without the kernel's name. It is for the line that ends in `//<`, and `THERE` in it stands for the
//! one that ends in `//>`, or else for that same line.
//!
//! | Argument | Passes |
//! |---|---|
//! | `8` | That number, or that many elements, whose 32-bit words count up from 0 |
//! | `6of8` | 8 elements from `uninit`, of which the first 6 are then written |
//! | `16[4..8]` | A view |
//! | `null` | A null pointer |

use std::error::Error;

use ucl::{Device, DynArg, Null, ParameterKind, Program, ProgramBuilder, Queue, Shape, Source};

/// A file of kernels with one kind of fault.
#[derive(Clone, Copy)]
pub struct Family {
    /// That of the file, without its `.cl`.
    pub name: &'static str,
    text: &'static str,
}

/// All of them.
pub const FAMILIES: [Family; 4] = [
    Family { name: "bounds", text: include_str!("bounds.cl") },
    Family { name: "races", text: include_str!("races.cl") },
    Family { name: "barriers", text: include_str!("barriers.cl") },
    Family { name: "unwritten", text: include_str!("unwritten.cl") },
];

/// One kernel of a [`Family`].
pub struct Fault {
    /// The kernel's name.
    pub name: &'static str,
    /// The file and line of the fault.
    pub place: String,
    /// What the checking mode says of it.
    pub report: String,
    shape: &'static str,
    arguments: &'static str,
}

impl Family {
    /// Its kernels with their faults, or their twins.
    pub fn program(self, device: &Device, is_faulty: bool) -> ProgramBuilder {
        let file = format!("{}.cl", self.name);
        let source = Source::from_file(&file).embed(&file, self.text);
        let source = source.embed("twin.h", include_str!("twin.h"));
        device.program(&source).define("FAULTY", u32::from(is_faulty))
    }

    /// Its kernels, in order.
    pub fn faults(self) -> Vec<Fault> {
        let lines = Vec::from_iter(self.text.lines().zip(1..));
        let sections = lines.chunk_by(|_, (next, _)| !next.starts_with("//:")).skip(1);
        let fault = |lines: &[(&'static str, usize)]| {
            let marked = |mark| lines.iter().find(|(line, _)| line.ends_with(mark));
            let place = |(_, number): &(_, usize)| format!("{}.cl:{number}", self.name);
            let (here, there) = (marked("//<")?, marked("//>").or(marked("//<"))?);
            let (_, header) = lines.iter().find_map(|(line, _)| line.split_once("kernel void "))?;
            let (name, _) = header.split_once('(')?;
            let mut fields = lines[0].0["//: ".len()..].split(" | ");
            let (shape, arguments, report) = (fields.next()?, fields.next()?, fields.next()?);
            let report = format!("work-item {}", report.replacen(')', &format!(") of {name}"), 1));
            let report = report.replace("THERE", &place(there));
            Some(Fault { name, place: place(here), report, shape, arguments })
        };
        sections.map(|lines| fault(lines).unwrap_or_else(|| panic!("{:?}", lines[0]))).collect()
    }
}

impl Fault {
    /// Launches it on new buffers, and waits. The outer error is one of preparing that.
    ///
    /// # Safety
    /// `program` is checked or has the twins, or the process may be harmed.
    pub unsafe fn run(
        &self,
        program: &Program,
        queue: &Queue,
    ) -> Result<ucl::Result<()>, Box<dyn Error>> {
        let kernel = program.kernel(self.name)?;
        let mut bound = kernel.bind();
        let (items, block) = self.shape.split_once('/').ok_or("a shape needs a block")?;
        bound.set_shape(match (&numbers(items)[..], &numbers(block)[..]) {
            (&[x, y], &[across, down]) => Shape::exact([x, y]).block([across, down]),
            _ => Shape::exact(items.parse::<usize>()?).block(block.parse::<usize>()?),
        });
        for (text, parameter) in self.arguments.split(' ').zip(&kernel.signature().parameters) {
            let (data, size) = (parameter.data, parameter.data.size().ok_or("it has no size")?);
            let (written, len, view) = match numbers(text)[..] {
                [len] => (len, len, 0..len),
                [written, len] => (written, len, 0..len),
                [len, start, end] => (len, len, start..end),
                _ => {
                    bound.add_arg(Null)?;
                    continue;
                }
            };
            match parameter.kind {
                ParameterKind::Value => bound.add_arg(len as i32)?,
                ParameterKind::Local => bound.add_arg(DynArg::local(len, data)?)?,
                _ => {
                    let words = (0_u32..).flat_map(u32::to_ne_bytes).take(written * size);
                    // SAFETY: only faulty kernels read the rest.
                    let mut buffer = unsafe { queue.uninit::<u8>(len * size)? };
                    queue
                        .write(&Vec::from_iter(words), &mut buffer.slice_mut(..written * size)?)?;
                    let mut view = buffer.slice_mut(view.start * size..view.end * size)?;
                    bound.add_arg(DynArg::view_mut(&mut view, data)?.cast())?
                }
            };
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { bound.run(queue) }.and_then(|()| queue.finish()))
    }
}

fn numbers(text: &str) -> Vec<usize> {
    text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}
