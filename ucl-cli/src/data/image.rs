//! Images and samplers as arguments.

use std::ffi::OsStr;

use anyhow::{Result, bail, ensure};
use clap_lex::OsStrExt;
use ucl::npy::array::Array;
use ucl::{Addressing, DynType, Parameter, ParameterKind, Sampler};

/// How an array is passed as an image.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub is_texture: bool,
    pub axes: usize,
    pub is_written: bool,
    /// That of CUDA's texture object.
    pub sampler: Option<Sampler>,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub form: Form,
    pub array: Array,
    /// With the width first.
    pub size: Vec<usize>,
    pub texel: DynType,
}

impl Form {
    /// The one that `parameter` declares, if it is an image.
    pub fn of(parameter: &Parameter) -> Option<Self> {
        Some(Self {
            is_texture: parameter.kind == ParameterKind::Texture,
            axes: parameter.kind.image_axes()?,
            is_written: parameter.read_only == Some(false),
            sampler: None,
        })
    }

    /// The one that `text` starts with, as in `image2d,linear:x.npy`, and the rest of the text.
    pub fn split(text: &OsStr) -> Option<(Result<Self>, &OsStr)> {
        let (prefix, rest) = text.split_once(":")?;
        let prefix = prefix.to_str()?;
        let (name, words) = prefix.split_once(',').map_or((prefix, None), |it| (it.0, Some(it.1)));
        let axes = match name {
            "texture" | "image1d" | "surface1d" => 1,
            "image2d" | "surface2d" => 2,
            "image3d" | "surface3d" => 3,
            _ => return None,
        };
        let (is_texture, is_written) = (name == "texture", name.starts_with("surface"));
        let form = words.map(sampler).transpose().and_then(|sampler| {
            ensure!(!is_written || sampler.is_none(), "a surface has no sampler");
            Ok(Self { is_texture, axes, is_written, sampler })
        });
        Some((form, rest))
    }

    /// `array` has the slowest axis first, and perhaps one more at its end for the channels.
    pub fn image(self, array: Array) -> Result<Image> {
        let (shape, axes) = (Vec::from_iter(array.axes().iter().map(|&it| it as usize)), self.axes);
        let (Some(size), [] | [2 | 4 | 1]) = (shape.get(..axes), shape.get(axes..).unwrap_or(&[]))
        else {
            let names = ["depth, ", "height, ", "width"][3 - axes..].concat();
            bail!(
                "its shape is {shape:?}, but has to be [{names}], perhaps with 2 or 4 channels after that"
            );
        };
        let texel = match shape.get(axes) {
            Some(&channels @ 2..) => DynType::vector(array.scalar, channels)?,
            _ => DynType::scalar(array.scalar),
        };
        Ok(Image { form: self, size: size.iter().rev().copied().collect(), array, texel })
    }
}

/// Reads words such as `linear,repeat,normalized`.
pub fn sampler(words: &str) -> Result<Sampler> {
    let (mut is_linear, mut outside, mut is_normalized) = (None, None, false);
    for word in words.split(',').map(str::trim) {
        let is_first = match word {
            "nearest" | "linear" => is_linear.replace(word == "linear").is_none(),
            "edge" => outside.replace(Addressing::ClampToEdge).is_none(),
            "zero" => outside.replace(Addressing::Border).is_none(),
            "repeat" => outside.replace(Addressing::Repeat).is_none(),
            "mirror" => outside.replace(Addressing::Mirror).is_none(),
            "normalized" => !std::mem::replace(&mut is_normalized, true),
            _ => false,
        };
        ensure!(
            is_first,
            "`{word}` does not fit; a sampler is `nearest` or `linear`, one of `edge`, `zero`, \
             `repeat` and `mirror`, and perhaps `normalized`, with commas between them"
        );
    }
    let filter = if is_linear == Some(true) { Sampler::linear } else { Sampler::nearest };
    let sampler = filter(outside.unwrap_or(Addressing::ClampToEdge));
    Ok(if is_normalized { sampler.normalized() } else { sampler })
}
