//! Views with gaps between their rows, and reductions along an axis.

use ucl::algo::{self, Axis, Map, Op, Operator, Reduce};
use ucl::{DeviceKind, ErrorKind, Matrix, MatrixView, MatrixViewMut, Pod, Queue};

use super::{Affine, is_simulated, scrambled};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    algorithms_take_an_interior_and_leave_its_ghost_cells,
    rows_may_be_further_apart_than_32_bits_count,
    blocks_of_one_matrix_are_apart_unless_they_share_an_element,
    each_axis_is_reduced,
    an_axis_refuses_what_does_not_fit,
];

/// A matrix whose interior has the values, with a row of ghost cells on either side.
struct Grid<T> {
    matrix: Matrix<T>,
    shape: [usize; 2],
    /// The ghost cells on either side of a row.
    sides: usize,
    ghost: T,
}

impl<T: Pod + PartialEq + std::fmt::Debug> Grid<T> {
    fn new(
        queue: &Queue,
        values: &[T],
        shape: [usize; 2],
        sides: usize,
        ghost: T,
    ) -> Outcome<Self> {
        let matrix = queue.matrix(shape[0] + 2, shape[1] + 2 * sides)?;
        let mut grid = Self { matrix, shape, sides, ghost };
        queue.write(&grid.around(values), &mut grid.matrix)?;
        Ok(grid)
    }

    fn around(&self, values: &[T]) -> Vec<T> {
        let ([rows, columns], pitch) = (self.shape, self.matrix.columns());
        let mut all = vec![self.ghost; (rows + 2) * pitch];
        for (at, &value) in values.iter().enumerate() {
            all[(at / columns + 1) * pitch + self.sides + at % columns] = value;
        }
        all
    }

    fn view(&self) -> MatrixView<'_, T> {
        self.matrix.block(1..=self.shape[0], self.sides..self.sides + self.shape[1]).unwrap()
    }

    fn view_mut(&mut self) -> MatrixViewMut<'_, T> {
        self.matrix.block_mut(1..=self.shape[0], self.sides..self.sides + self.shape[1]).unwrap()
    }

    #[track_caller]
    fn assert_holds(&self, queue: &Queue, values: &[T]) {
        assert_same(&queue.download(&self.matrix).unwrap(), &self.around(values));
    }
}

fn small_numbers(len: usize) -> Vec<i32> {
    scrambled(len).into_iter().map(|x| (x % 201) as i32 - 100).collect()
}

/// Columns, short and long rows, and rows that start where vectors can be loaded.
pub(super) const SHAPES: &[[usize; 2]] = &[[2, 1], [301, 3], [3, 1027], [9, 64], [131, 254]];

fn shapes(cx: &Context) -> Vec<[usize; 2]> {
    match cx.info().kind {
        _ if is_simulated(cx) => SHAPES[..4].into(),
        DeviceKind::Gpu => [SHAPES, &[[1022, 2046], [1500, 1024], [700_001, 1]]].concat(),
        _ => [SHAPES, &[[40_001, 1]]].concat(),
    }
}

pub(super) fn check_views(queue: &Queue, shapes: &[[usize; 2]]) -> Outcome {
    for &shape in shapes {
        let (len, sides) = (shape[0] * shape[1], if shape[1] % 4 == 0 { 4 } else { 1 });
        let xs = small_numbers(len);
        let (x, flat) = (Grid::new(queue, &xs, shape, sides, i32::MAX)?, queue.upload(&xs)?);
        let mut y = Grid::new(queue, &xs, shape, 3 * sides, -7)?;
        let map = Map::new("x, flat, y", "y += 2 * x + 4 * flat + i");
        // SAFETY: the code touches only its own elements.
        unsafe { map.run(queue, (x.view(), &flat, y.view_mut()))? };
        y.assert_holds(queue, &Vec::from_iter(xs.iter().zip(0..).map(|(x, i)| 7 * x + i)));

        let total: i32 = xs.iter().sum();
        assert_eq!(algo::sum(queue, &x.view())?, total);
        algo::exclusive_sum(queue, &x.view(), &mut y.view_mut())?;
        let before = xs.iter().scan(0, |sum, x| Some(std::mem::replace(sum, *sum + x)));
        y.assert_holds(queue, &Vec::from_iter(before));

        let singles = Vec::from_iter(xs.iter().map(|&x| x as f32));
        let grid = Grid::new(queue, &singles, shape, sides, 1e9)?;
        assert_eq!(algo::reproducible_sum(queue, &grid.view())?, total as f32);
        let mut kept = queue.zeros(len)?;
        let count = algo::compact(queue, &grid.view(), &x.view(), &mut kept)?;
        let expected = Vec::from_iter(singles.into_iter().filter(|&x| x != 0.0));
        assert_same(&queue.download(&kept.slice(..count)?)?, &expected);
    }
    Ok(())
}

fn algorithms_take_an_interior_and_leave_its_ghost_cells(cx: &Context) -> Outcome {
    check_views(cx.queue(), &shapes(cx))
}

pub(super) fn check_far_rows(queue: &Queue) -> Outcome {
    let pitch = (1 << 30) + 5;
    // SAFETY: only the block is read, after it is written. The code touches only its own element.
    unsafe {
        let mut all = queue.uninit::<u8>(5 * pitch)?;
        let mut all = all.view_mut().reshape(5, pitch)?;
        let mut block = all.block_mut(.., 1..4)?;
        Map::new("y", "y = i").run(queue, (&mut block,))?;
        for (row, first) in [(0, 0), (2, 6), (4, 12)] {
            assert_eq!(queue.download(&block.row(row)?)?, [first, first + 1, first + 2]);
        }
    }
    Ok(())
}

fn rows_may_be_further_apart_than_32_bits_count(cx: &Context) -> Outcome {
    let is_large = cx.info().kind == DeviceKind::Gpu && cx.info().total_memory > 32 << 30;
    cx.skip_unless(is_large, "only for a GPU with much memory")?;
    check_far_rows(cx.queue())
}

fn blocks_of_one_matrix_are_apart_unless_they_share_an_element(cx: &Context) -> Outcome {
    let (queue, other) = (cx.queue(), cx.device().queue()?);
    let all = ucl::DynBuffer::from(queue.upload(&[1, 2, 0, 0, 3, i32::MAX, 0, 0])?);
    let block = |first: usize| all.strided(2, 4, 4)?.block(.., first..first + 2);
    let (left, middle, right) = (block(0)?, block(1)?, block(2)?);
    let sums = |to| algo::dynamic::running_sum(&other, false, true, &left, to);
    assert_fails(sums(&middle), ErrorKind::Argument, &["`sums` is written, and overlaps `x`"]);
    sums(&right)?;
    let found: Vec<i32> = ucl::bytemuck::pod_collect_to_vec(&queue.download(&all)?);
    assert_eq!(found, [1, 2, 0, 1, 3, i32::MAX, 3, 6]);
    Ok(())
}

/// Each line of `values` along the middle axis of `shape`, in the order of the results.
fn lines<T: Copy>(values: &[T], [outer, len, inner]: [usize; 3]) -> impl Iterator<Item = Vec<T>> {
    let line = move |slot: usize| {
        Vec::from_iter((0..len).map(|at| values[(slot / inner * len + at) * inner + slot % inner]))
    };
    (0..outer * inner).map(line)
}

pub(super) fn check_axes(queue: &Queue, shapes: &[[usize; 2]]) -> Outcome {
    for &shape @ [rows, columns] in shapes {
        let (xs, steps) = (small_numbers(rows * columns), Affine::many(rows * columns));
        let (x, affine) = (queue.upload(&xs)?, queue.upload(&steps)?);
        let singles = Vec::from_iter(xs.iter().map(|&x| if x == 77 { f32::NAN } else { x as f32 }));
        let grid = Grid::new(queue, &singles, shape, 1, 1e9)?;
        for (axis, split) in [[1, rows, columns], [rows, columns, 1]].into_iter().enumerate() {
            let count = split[0] * split[2];
            let mut sums = queue.zeros::<i32>(count)?;
            algo::reduce_axis(queue, Op::Sum, &x.view().reshape(rows, columns)?, axis, &mut sums)?;
            let expected = lines(&xs, split).map(|line| line.iter().sum());
            assert_same(&queue.download(&sums)?, &Vec::from_iter(expected));

            let mut places = Grid::new(queue, &[], [count, 1], 1, 9_usize)?;
            algo::reduce_axis(queue, Op::ArgMax, &grid.view(), axis, &mut places.view_mut())?;
            let first_best = |line: Vec<i32>| {
                let best = if line.contains(&77) { 77 } else { *line.iter().max().unwrap() };
                line.iter().position(|&x| x == best).unwrap()
            };
            places.assert_holds(queue, &Vec::from_iter(lines(&xs, split).map(first_best)));

            let (mut all, graph) = (queue.zeros(count)?, queue.device().graph());
            let compose = Reduce::new("Affine f", "f", Affine::operator()).with(Affine::source());
            // SAFETY: the code touches only its own element.
            unsafe { compose.run_axis(&graph, (&affine,), Axis::of(&shape, axis), &mut all)? };
            queue.replay(&graph)?;
            let expected =
                lines(&steps, split).map(|it| it.into_iter().fold(Affine::IDENTITY, Affine::then));
            assert_same(&queue.download(&all)?, &Vec::from_iter(expected));
        }
    }
    for shape in [[3, 700, 5], [7, 2, 70], [2, 0, 3], [0, 4, 3]] {
        let xs = small_numbers(shape.iter().product());
        let mut sums = queue.upload(&vec![9; shape[0] * shape[2]])?;
        algo::reduce_axis(queue, Op::Sum, &queue.upload(&xs)?, Axis::of(&shape, 1), &mut sums)?;
        let expected = lines(&xs, shape).map(|line| line.iter().sum::<i32>());
        assert_same(&queue.download(&sums)?, &Vec::from_iter(expected));
    }
    Ok(())
}

fn each_axis_is_reduced(cx: &Context) -> Outcome {
    let long: &[_] = if is_simulated(cx) { &[] } else { &[[2, 50_021], [20_011, 2]] };
    check_axes(cx.queue(), &[&shapes(cx), long].concat())
}

fn an_axis_refuses_what_does_not_fit(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (x, mut sums) = (queue.upload(&[i32::MAX, 1, -1, 1, 0, 0])?, queue.zeros::<i32>(2)?);
    let (matrix, mut three) = (x.view().reshape(2, 3)?, queue.zeros::<i32>(3)?);
    algo::reduce_axis(queue, Op::Sum, &matrix, 0, &mut three)?;
    assert_fails(queue.finish(), ErrorKind::Overflow, &["along an axis", "`Op::WrappingSum`"]);
    assert!(queue.download(&three).is_err());
    // What a sum passes through does not matter.
    algo::reduce_axis(queue, Op::Sum, &matrix, 1, &mut sums)?;
    assert_eq!(queue.download(&sums)?, [i32::MAX, 1]);
    for (op, axis, phrase) in [
        (Op::Sum, Axis::from(0), "`results` has 2 elements, but needs 3"),
        (Op::Sum, Axis::from(2), "the shape [2, 3] has no axis 2"),
        (Op::Sum, Axis::of(&[2, usize::MAX], 1), "6 elements have not the shape"),
        (Op::ArgMin, Axis::from(1), "`results` has to hold `u64`, not `i32`"),
        (Op::Norm, Axis::from(1), "it takes `f32` or `f64`"),
    ] {
        let refused = algo::reduce_axis(queue, op, &matrix, axis, &mut sums);
        assert_fails(refused, ErrorKind::Argument, &[phrase]);
    }
    let (dot, other) = (Reduce::new("x, y", "x * y", Operator::sum()), x.view().reshape(3, 2)?);
    // SAFETY: nothing runs.
    let refused = unsafe { dot.run_axis(queue, (matrix, other), 1, &mut sums) };
    assert_fails(refused, ErrorKind::Argument, &["`x` has 2 rows of 3, but `y` has 3 of 2"]);
    Ok(())
}
