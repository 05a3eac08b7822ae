//! Reads the files under `prelude/builtins`, and writes out the parts that a program needs.
//!
//! A file is a list of sections, each under one or more lines `//: NAMES | TYPES | FORM`.
//!
//! - The section defines each of `NAMES`. One marked `_` is a helper that users cannot call. One
//!   marked `!` needs no export, as it is a macro or is reached in some other way.
//! - It is written once for each member of `TYPES`, a set from [`types::set`].
//! - The section marked `+FORM` follows it; most add the vector overloads.
//! - Any other section whose name it mentions comes before it.
//! - It replaces a section of the same name in an earlier file.
//!
//! | Placeholder | Stands for |
//! |---|---|
//! | `$N`, `$B` | the name, and its last word |
//! | `$T`, `$S`, `$U` | the type, and the signed and unsigned integers of its width |
//! | `$f`, `$F` | C's suffix for functions of that type, and the prefix of its `min` and `max` |
//! | `$L`, `$M` | the lanes of a sub-group, and the most items in a block |
//! | `$width` | what follows a type's name to give it `$lanes` lanes |
//! | `$lanes`, `$stride`, `$saturate`, `$mode` | what a [`Member`]'s name says |
//! | `libm::` | the platform's C math library |

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use super::family::{self, Member};
use super::types;
use crate::sub_groups::Exchange;
use crate::{Dialect, Driver, Target};

macro_rules! files {
    ($($name:literal),*) => {
        &[$(include_str!(concat!("../../prelude/builtins/", $name, ".h"))),*]
    };
}

const CPP: &[&str] = files!(
    "support",
    "meaning",
    "math",
    "native",
    "integer",
    "common",
    "geometric",
    "relational",
    "convert",
    "memory",
    "atomic",
    "image",
    "print"
);
const HOST_ONLY: &[&str] = files!("host_series", "host_math", "host_sums", "watch");
const EVERYWHERE: &[&str] = files!("item", "texture", "checks");
const PTX: &[&str] = files!("sub_group", "sub_group_places", "sub_group_lanes", "sub_group_ptx");
const INTEL: &[&str] = files!("sub_group", "sub_group_lanes", "sub_group_intel");
const SLOTS: &[&str] = files!("sub_group", "sub_group_places", "sub_group_slots");
const OPENCL: &[&str] = files!("opencl", "opencl_images", "opencl_repairs");
const NVIDIA_REPAIRS: &[&str] = files!("opencl_extremes", "opencl_nvidia");
const INTEL_REPAIRS: &[&str] = files!("opencl_extremes", "opencl_intel");
const RUSTICL_REPAIRS: &[&str] = files!("opencl_extremes", "opencl_rusticl");

#[derive(Clone, Copy)]
struct Section {
    public: bool,
    exported: bool,
    types: &'static str,
    form: &'static str,
    body: &'static str,
}

/// The sections for one dialect.
pub(super) struct Library {
    dialect: Dialect,
    sections: HashMap<&'static str, Section>,
    forms: HashMap<&'static str, &'static str>,
}

impl Library {
    pub(super) fn of(target: &Target, exchange: Exchange) -> &'static Self {
        static CUDA: LazyLock<Library> =
            LazyLock::new(|| Library::read(Dialect::Cuda, &[CPP, EVERYWHERE, PTX]));
        static NVIDIA_OPENCL: LazyLock<Library> = LazyLock::new(|| {
            Library::read(Dialect::OpenCl, &[OPENCL, EVERYWHERE, PTX, NVIDIA_REPAIRS])
        });
        static OTHER_OPENCL: [[OnceLock<Library>; 2]; 4] =
            [const { [const { OnceLock::new() }; 2] }; 4];
        match target.dialect {
            Dialect::Cuda => &CUDA,
            Dialect::Host => Self::of_host(),
            Dialect::OpenCl if target.is_nvidia_opencl() => &NVIDIA_OPENCL,
            Dialect::OpenCl => {
                let repairs = match target.driver {
                    Driver::IntelCpu => INTEL_REPAIRS,
                    Driver::Rusticl => RUSTICL_REPAIRS,
                    Driver::PoclCpu | Driver::Other => &[],
                };
                let is_intel = exchange == Exchange::Intel;
                let files = [OPENCL, EVERYWHERE, if is_intel { INTEL } else { SLOTS }, repairs];
                OTHER_OPENCL[target.driver as usize][usize::from(is_intel)]
                    .get_or_init(|| Library::read(Dialect::OpenCl, &files))
            }
        }
    }

    pub(super) fn of_host() -> &'static Self {
        static HOST: LazyLock<Library> =
            LazyLock::new(|| Library::read(Dialect::Host, &[CPP, HOST_ONLY, EVERYWHERE, SLOTS]));
        &HOST
    }

    fn read(dialect: Dialect, groups: &[&[&'static str]]) -> Self {
        let mut library = Self { dialect, sections: HashMap::new(), forms: HashMap::new() };
        let files = groups.iter().flat_map(|group| group.iter());
        for file in files {
            let mut headers = Vec::new();
            for part in file.split("\n//: ").skip(1) {
                let (header, body) = part.split_once('\n').unwrap_or((part, ""));
                headers.push(header);
                if !body.is_empty() {
                    headers.drain(..).for_each(|header| library.add(header, body));
                }
            }
        }
        library
    }

    fn add(&mut self, header: &'static str, body: &'static str) {
        let mut fields = header.split('|').map(str::trim);
        let [names, types, form] = [(); 3].map(|()| fields.next().unwrap_or(""));
        for name in names.split(' ') {
            if let Some(form) = name.strip_prefix('+') {
                self.forms.insert(form, body);
            } else {
                let (public, exported) = (!name.starts_with('_'), !name.starts_with('!'));
                let section = Section { public, exported, types, form, body };
                self.sections.insert(name.trim_start_matches(['_', '!']), section);
            }
        }
    }

    fn member(&self, name: &str) -> Option<Member> {
        // Of OpenCL's own families, only saturating conversions are ever replaced.
        let is_ours = |member: &Member| {
            member.saturate || name.starts_with("ucl_") || self.dialect != Dialect::OpenCl
        };
        family::member(name)
            .filter(|member| self.forms.contains_key(member.form) && is_ours(member))
    }

    /// Whether users can name it.
    pub(super) fn offers(&self, name: &str) -> bool {
        self.sections.get(name).map_or_else(|| self.member(name).is_some(), |found| found.public)
    }

    /// Whether a user's `name` must be made to refer to the function or type in its section.
    pub(super) fn is_exported(&self, name: &str) -> bool {
        self.sections.get(name).map_or(self.dialect != Dialect::OpenCl, |section| section.exported)
    }
}

/// Collects definitions, each once and after those that it needs.
pub(super) struct Writer {
    library: &'static Library,
    doubles: bool,
    written: HashSet<&'static str>,
    text: String,
}

impl Writer {
    pub(super) fn new(library: &'static Library, doubles: bool) -> Self {
        // C++ has `double` whatever the target offers, and built-ins use it among themselves.
        let doubles = doubles || library.dialect != Dialect::OpenCl;
        Self { library, doubles, written: HashSet::new(), text: String::new() }
    }

    pub(super) fn define(&mut self, name: &str) {
        let Some(member) = self.library.member(name) else { return self.define_section(name) };
        let is_opencl = self.library.dialect == Dialect::OpenCl;
        let element = if is_opencl && member.element == "schar" { "char" } else { member.element };
        let width = if member.lanes > 1 { member.lanes.to_string() } else { String::new() };
        let text = fill(self.library.forms[member.form], name, element)
            .replace("$width", &width)
            .replace("$lanes", &member.lanes.to_string())
            .replace("$stride", &member.stride.to_string())
            .replace("$saturate", &member.saturate.to_string())
            .replace("$mode", member.mode);
        self.append(&text);
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    fn define_section(&mut self, name: &str) {
        let Some((&name, section)) = self.library.sections.get_key_value(name) else { return };
        if !self.written.insert(name) {
            return;
        }
        let overloads = types::set(section.types).iter();
        let overloads = overloads.filter(|&&element| self.doubles || element != "double");
        let mut text: String = overloads.map(|t| fill(section.body, name, t)).collect();
        if let Some(form) = self.library.forms.get(section.form) {
            text += &fill(form, name, "");
        }
        self.append(&text);
    }

    fn append(&mut self, text: &str) {
        let outside_strings = text.split('"').step_by(2);
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ':';
        for word in outside_strings.flat_map(|code| code.split(|c| !in_word(c))) {
            self.define_section(word.trim_start_matches("ucl_builtin::"));
        }
        self.text += text;
    }
}

/// `body` without its comments, and with the placeholders of a name and a type replaced.
fn fill(body: &str, name: &str, element: &str) -> String {
    let (signed, unsigned) = types::integers_like(element);
    let mut text = String::with_capacity(2 * body.len());
    for line in body.lines().filter(|line| !line.trim_start().starts_with("//")) {
        let mut pieces = line.split('$');
        text += pieces.next().unwrap_or("");
        for piece in pieces {
            let (value, rest) = match piece.split_at(1) {
                ("N", rest) => (name, rest),
                ("B", rest) => (name.rsplit('_').next().unwrap_or(name), rest),
                ("T", rest) => (element, rest),
                ("S", rest) => (signed, rest),
                ("U", rest) => (unsigned, rest),
                ("f", rest) => (if element == "float" { "f" } else { "" }, rest),
                ("F", rest) => (if types::set("real").contains(&element) { "f" } else { "" }, rest),
                _ => ("$", piece),
            };
            text += value;
            text += rest;
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In a cycle, whichever section a program names first would be written before what it needs.
    #[test]
    fn no_two_sections_need_each_other() {
        for dialect in [Dialect::Cuda, Dialect::Host, Dialect::OpenCl] {
            let library = Library::of(&Target::new(dialect), Exchange::Slots);
            let needs = |&name| {
                let mut writer = Writer::new(library, true);
                writer.define(name);
                (name, writer.written)
            };
            let needs: HashMap<&str, _> = library.sections.keys().map(needs).collect();
            for (name, needed) in &needs {
                let mutual =
                    needed.iter().find(|&other| other != name && needs[other].contains(name));
                assert_eq!(mutual, None, "`{name}` for {dialect:?}");
            }
        }
    }
}
