//! Reads an array whose first axis varies fastest in the order of `numpy.ravel`.

use std::io::{self, Read};

/// Reads all of the array, and keeps in `band` the items from `first` on.
pub(super) fn read_band(
    file: &mut dyn Read,
    (shape, item_size): (&[u64], usize),
    first: usize,
    band: &mut [u8],
) -> io::Result<()> {
    let lengths: Vec<_> = shape.iter().map(|&it| it as usize).filter(|&it| it != 1).collect();
    let Some((&height, others)) = lengths.split_first() else { return file.read_exact(band) };
    // A column's items lie side by side in the file, and this far apart in the result.
    let columns: usize = others.iter().product();
    let end = first + band.len() / item_size;
    for column in 0..columns {
        let (_, top) = others.iter().fold((column, 0), |(rest, place), length| {
            (rest / length, place * length + rest % length)
        });
        let [from, to] = [first, end].map(|edge| edge.saturating_sub(top).div_ceil(columns));
        skip(file, from * item_size)?;
        for row in from..to {
            file.read_exact(&mut band[(top + row * columns - first) * item_size..][..item_size])?;
        }
        skip(file, (height - to) * item_size)?;
    }
    Ok(())
}

pub(super) fn skip(file: &mut dyn Read, bytes: usize) -> io::Result<()> {
    if bytes > 0 && io::copy(&mut file.take(bytes as u64), &mut io::sink())? < bytes as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_band_is_its_part_of_the_row_major_order() {
        let mut file = Vec::new();
        for k in 0..4 {
            (0..3).for_each(|j| (0..2).for_each(|i| file.extend([12 * i + 4 * j + k, 0xff])));
        }
        for (first, end) in (0..24).flat_map(|first| (first + 1..=24).map(move |end| (first, end)))
        {
            let (mut rest, mut band) = (&file[..], vec![0; 2 * usize::from(end - first)]);
            super::read_band(&mut rest, (&[1, 2, 3, 1, 4], 2), first.into(), &mut band).unwrap();
            assert_eq!(band, (first..end).flat_map(|it: u8| [it, 0xff]).collect::<Vec<_>>());
            assert!(rest.is_empty());
        }
    }
}
