//! Copies, cut into pieces that the driver takes.

use std::ptr::{null_mut, with_exposed_provenance_mut};

use ucl_core::backend::Place;
use ucl_core::{Error, ErrorKind, Result};

use crate::driver::Functions;
use crate::sys::CUmemorytype::{CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST};
use crate::sys::*;

/// The most rows in one piece: the limit of the driver's copying kernels.
const MOST_ROWS: usize = 65_535;

/// A [`Place`] in the driver's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Side {
    on_host: bool,
    address: usize,
    pitch: usize,
}

impl Side {
    fn new(place: Place<'_>) -> Result<Self> {
        Ok(match place {
            Place::Device { buffer, offset, pitch } => {
                Self { on_host: false, address: buffer.handle() + offset, pitch }
            }
            Place::Host { start, pitch } => {
                Self { on_host: true, address: start.expose_provenance(), pitch }
            }
            _ => return Err(Error::new(ErrorKind::Unsupported, "CUDA cannot reach this memory")),
        })
    }

    fn at(self, row: usize, byte: usize) -> Self {
        Self { address: self.address + row * self.pitch + byte, ..self }
    }

    fn host(self) -> *mut std::ffi::c_void {
        if self.on_host { with_exposed_provenance_mut(self.address) } else { null_mut() }
    }

    fn device(self) -> CUdeviceptr {
        if self.on_host { 0 } else { self.address as CUdeviceptr }
    }

    fn kind(self) -> CUmemorytype {
        if self.on_host { CU_MEMORYTYPE_HOST } else { CU_MEMORYTYPE_DEVICE }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rows {
    from: Side,
    to: Side,
    width: usize,
    count: usize,
}

impl Rows {
    /// Rows with no gaps between them become one.
    pub(crate) fn new(from: Place<'_>, to: Place<'_>, width: usize, count: usize) -> Result<Self> {
        let rows = Self { from: Side::new(from)?, to: Side::new(to)?, width, count };
        if count == 1 || (rows.from.pitch == width && rows.to.pitch == width) {
            return Ok(rows.line(0, 0, width * count));
        }
        Ok(rows)
    }

    fn line(self, row: usize, start: usize, width: usize) -> Self {
        let side = |side: Side| Side { pitch: width, ..side.at(row, start) };
        Self { from: side(self.from), to: side(self.to), width, count: 1 }
    }

    /// Gives `each` pieces that make up the copy, none wider or with a longer pitch than `limit`.
    pub(crate) fn pieces(
        self,
        limit: usize,
        mut each: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        if self.from.pitch.max(self.to.pitch) <= limit {
            return (0..self.count).step_by(MOST_ROWS).try_for_each(|row| {
                let count = MOST_ROWS.min(self.count - row);
                each(Self { from: self.from.at(row, 0), to: self.to.at(row, 0), count, ..self })
            });
        }
        // A power of two keeps each piece as well aligned as the first.
        let step = 1 << limit.max(1).ilog2();
        for row in 0..self.count {
            for start in (0..self.width).step_by(step) {
                each(self.line(row, start, step.min(self.width - start)))?;
            }
        }
        Ok(())
    }

    /// The form that both streams and graphs take.
    pub(crate) fn descriptor(self) -> CUDA_MEMCPY3D {
        CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: self.from.kind(),
            srcHost: self.from.host(),
            srcDevice: self.from.device(),
            srcArray: null_mut(),
            reserved0: null_mut(),
            srcPitch: self.from.pitch,
            srcHeight: self.count,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: self.to.kind(),
            dstHost: self.to.host(),
            dstDevice: self.to.device(),
            dstArray: null_mut(),
            reserved1: null_mut(),
            dstPitch: self.to.pitch,
            dstHeight: self.count,
            WidthInBytes: self.width,
            Height: self.count,
            Depth: 1,
        }
    }

    /// `peers` are the contexts of the source and the target, if they are of two devices.
    ///
    /// # Safety
    /// The copy is fit for `Queue::submit`, and the stream's context is current.
    pub(crate) unsafe fn enqueue(
        self,
        driver: &Functions,
        stream: CUstream,
        peers: Option<[CUcontext; 2]>,
        max_pitch: usize,
    ) -> Result<()> {
        let send = |piece: Self| {
            let Self { from, to, width, count } = piece;
            // SAFETY: the piece is part of the copy that the caller vouches for.
            unsafe {
                // These also serve another library's memory that no other card can map.
                if let Some([source, target]) = peers {
                    let (to, from) = (to.device(), from.device());
                    if count == 1 {
                        return call!(
                            driver.cuMemcpyPeerAsync(to, target, from, source, width, stream)
                        );
                    }
                    // `CUDA_MEMCPY3D_PEER` has the contexts in the reserved fields.
                    let (reserved0, reserved1) = (source.cast(), target.cast());
                    let rows = CUDA_MEMCPY3D { reserved0, reserved1, ..piece.descriptor() };
                    return call!(driver.cuMemcpy3DPeerAsync(&rows, stream));
                }
                match (count, from.on_host, to.on_host) {
                    (1, true, false) => {
                        call!(driver.cuMemcpyHtoDAsync_v2(to.device(), from.host(), width, stream))
                    }
                    (1, false, true) => {
                        call!(driver.cuMemcpyDtoHAsync_v2(to.host(), from.device(), width, stream))
                    }
                    (1, false, false) => {
                        call!(driver.cuMemcpyDtoDAsync_v2(
                            to.device(),
                            from.device(),
                            width,
                            stream
                        ))
                    }
                    _ => call!(driver.cuMemcpy3DAsync_v2(&piece.descriptor(), stream)),
                }
            }
        };
        if self.count == 1 { send(self) } else { self.pieces(max_pitch, send) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every (source, target) pair of addresses, in order.
    fn bytes(rows: Rows) -> Vec<(usize, usize)> {
        let pair = |row, byte| (rows.from.at(row, byte).address, rows.to.at(row, byte).address);
        (0..rows.count).flat_map(|row| (0..rows.width).map(move |byte| pair(row, byte))).collect()
    }

    #[test]
    fn pieces_cover_each_byte_once_within_the_limits() {
        let at =
            |address, pitch| Place::Host { start: with_exposed_provenance_mut(address), pitch };
        for (width, count, from, to) in
            [(5, 3, 7, 9), (25, 1, 0, 0), (5, 9, 5, 5), (12, 3, 13, 40), (1, 70_000, 2, 3)]
        {
            let mut covered = Vec::new();
            let rows = Rows::new(at(100, from), at(1 << 20, to), width, count).unwrap();
            rows.pieces(10, |piece| {
                assert!(piece.from.pitch.max(piece.to.pitch) <= 10 && piece.count <= MOST_ROWS);
                assert!(piece.width <= piece.from.pitch.min(piece.to.pitch));
                covered.extend(bytes(piece));
                Ok(())
            })
            .unwrap();
            let expected = (0..width * count).map(|index| (index / width, index % width));
            let expected = expected.map(|(y, x)| (100 + y * from + x, (1 << 20) + y * to + x));
            assert_eq!(covered, expected.collect::<Vec<_>>());
        }
    }
}
