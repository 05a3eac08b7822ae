//! Structs are compared with the kernel's field by field.

use ucl::ErrorKind::{Argument, Invalid};
use ucl::algo::{Map, Operator, Reduce};
use ucl::flow::Tasks;
use ucl::vector::{Float2, Float3, Float4};
use ucl::{
    Arg, Cast, DataType, DynArg, Field, Fields, Local, Pod, Program, Scalar, Shape, Source,
    TypeLayout, Zeroable,
};

use super::common::launch;
use super::saved::{load, with_header};
use crate::{Context, Outcome, assert_fails};

cases![
    swapped_fields_are_refused_in_every_address_space,
    swapped_fields_are_refused_by_bound_kernels_graphs_and_tasks,
    algorithms_compare_fields,
    fields_of_one_type_may_be_renamed_but_not_swapped,
    structs_vectors_and_arrays_stand_for_each_other_by_their_numbers,
    nested_structs_and_arrays_are_compared_to_any_depth,
    union_takes_any_member_and_padding_any_type,
    struct_with_unseen_fields_needs_a_cast_or_a_description,
    run_time_struct_needs_a_layout_or_a_cast,
    packed_floats_are_no_float3s,
    declaration_gives_the_kernel_the_fields_of_rust,
    saved_program_keeps_its_fields,
    program_saved_without_fields_gets_them_from_its_sources,
    cuda_structs_are_compared_by_field,
];

macro_rules! structs {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
        #[repr(C)]
        struct $name { $($field: $ty),* }
    )*};
}

structs! {
    Step { dt: f32, n: u32 }
    Swapped { n: u32, dt: f32 }
    Point { x: f32, y: f32 }
    Flipped { y: f32, x: f32 }
}

const SOURCE: &str = include_str!("kernels/structs.cl");
const STEP: Step = Step { dt: 0.5, n: 6 };
const SWAPPED: Swapped = Swapped { n: 6, dt: 0.5 };
const DT_IS_MISPLACED: &[&str] = &["`dt` is at byte 0", "`dt` is at byte 4"];

fn one() -> Shape {
    Shape::exact(1)
}

/// What a kernel makes of its first argument.
fn result(cx: &Context, program: &Program, kernel: &str, arg: impl Arg) -> ucl::Result<f32> {
    let mut out = cx.queue().zeros::<f32>(1)?;
    launch!(cx.queue(), program.kernel(kernel)?, one(), (arg, &mut out))?;
    Ok(cx.queue().download(&out)?[0])
}

fn swapped_fields_are_refused_in_every_address_space(cx: &Context) -> Outcome {
    let (queue, program) = (cx.queue(), cx.build(SOURCE)?);
    let (in_global, in_local) = (program.kernel("in_global")?, program.kernel("in_local")?);
    // The second round meets what the kernel remembers of the first.
    for _ in 0..2 {
        let (mut steps, mut swapped) = (queue.upload(&[STEP])?, queue.upload(&[SWAPPED])?);
        assert_eq!(result(cx, &program, "by_value", STEP)?, 3.0);
        assert_fails(result(cx, &program, "by_value", SWAPPED), Argument, DT_IS_MISPLACED);
        assert_eq!(result(cx, &program, "in_constant", &steps)?, 3.0);
        assert_fails(result(cx, &program, "in_constant", &swapped), Argument, DT_IS_MISPLACED);
        launch!(queue, in_global, one(), (&mut steps,))?;
        assert_eq!(queue.download(&steps)?, [Step { dt: 3.0, n: 6 }]);
        assert_fails(launch!(queue, in_global, one(), (&mut swapped,)), Argument, DT_IS_MISPLACED);
        launch!(queue, in_local, one().block(1), (Local::<Step>::new(1),))?;
        let local = launch!(queue, in_local, one().block(1), (Local::<Swapped>::new(1),));
        assert_fails(local, Argument, DT_IS_MISPLACED);
    }
    structs! { Signed { dt: f32, n: i32 } }
    let signed = result(cx, &program, "by_value", Signed { dt: 0.5, n: -1 });
    assert_fails(signed, Argument, &["`Signed`", "field `n` is `uint`", "`n: i32`"]);
    Ok(())
}

fn swapped_fields_are_refused_by_bound_kernels_graphs_and_tasks(cx: &Context) -> Outcome {
    let (kernel, graph) = (cx.build(SOURCE)?.kernel("in_global")?, cx.device().graph());
    let mut swapped = cx.queue().upload(&[SWAPPED])?;
    assert_fails(kernel.bind().add_arg(&mut swapped), Argument, DT_IS_MISPLACED);
    assert_fails(launch!(graph, kernel, one(), (&mut swapped,)), Argument, DT_IS_MISPLACED);

    let tasks = Tasks::builder().device(cx.device()).build()?;
    let kernel = tasks.program(&Source::from_text(SOURCE))?.kernel("in_global")?;
    let (steps, swapped) = (tasks.data(vec![STEP])?, tasks.data(vec![SWAPPED])?);
    // SAFETY: the one item has its element.
    unsafe { tasks.task().launch(&kernel, one(), (steps.write(),))? };
    assert_eq!(tasks.get(&steps)?, [Step { dt: 3.0, n: 6 }]);
    // SAFETY: as above.
    let task = unsafe { tasks.task().launch(&kernel, one(), (swapped.write(),)) };
    assert_fails(task.and_then(|task| task.wait()), Argument, DT_IS_MISPLACED);
    Ok(())
}

fn algorithms_compare_fields(cx: &Context) -> Outcome {
    let (queue, step) = (cx.queue(), Source::from_text(ucl::declaration::<Step>()?));
    let (steps, swapped) = (queue.upload(&[STEP; 2])?, queue.upload(&[SWAPPED; 2])?);
    let map = Map::new("Step s, y", "y = s.dt * s.n").with(step.clone());
    let add = "(Step){a.dt + b.dt, a.n + b.n}";
    let sum =
        Reduce::<Step>::new("Step s", "s", Operator::new("Step a, Step b", add, "(Step){0, 0}"));
    let misread =
        Reduce::<Swapped>::new("Step s", "s", Operator::new("Step a, Step b", add, "(Step){0, 0}"));
    let mut y = queue.zeros::<f32>(2)?;
    // SAFETY: the code touches only its own elements.
    unsafe {
        map.run(queue, (&steps, &mut y))?;
        assert_eq!(queue.download(&y)?, [3.0; 2]);
        assert_fails(map.run(queue, (&swapped, &mut y)), Argument, DT_IS_MISPLACED);
        assert_fails(map.run(queue, (SWAPPED, &mut y)), Argument, DT_IS_MISPLACED);
        assert_eq!(sum.with(step.clone()).run(queue, (&steps,))?, Step { dt: 1.0, n: 12 });
        assert_fails(misread.with(step).run(queue, (&steps,)), Argument, DT_IS_MISPLACED);
    }
    Ok(())
}

fn fields_of_one_type_may_be_renamed_but_not_swapped(cx: &Context) -> Outcome {
    structs! { Renamed { east: f32, north: f32 } HalfNamed { y: f32, other: f32 } }
    let program = cx.build(SOURCE)?;
    assert_eq!(result(cx, &program, "point", Renamed { east: 5.0, north: 2.0 })?, 3.0);
    let flipped = result(cx, &program, "point", Flipped { x: 5.0, y: 2.0 });
    assert_fails(flipped, Argument, &["`x` is at byte 0", "`x` is at byte 4"]);
    let half_named = result(cx, &program, "point", HalfNamed { y: 5.0, other: 2.0 });
    assert_fails(half_named, Argument, &["`y` is at byte 4", "`y` is at byte 0"]);
    Ok(())
}

fn structs_vectors_and_arrays_stand_for_each_other_by_their_numbers(cx: &Context) -> Outcome {
    structs! { Count { n: i32 } Metres { value: f32 } Area { x: f32, y: f32, w: f32, h: f32 } }
    let program = cx.build(SOURCE)?;
    assert_eq!(result(cx, &program, "number", Metres { value: 2.0 })?, 2.0);
    assert_fails(
        result(cx, &program, "number", Count { n: 1 }),
        Argument,
        &["`float`", "`n: i32`"],
    );
    assert_eq!(result(cx, &program, "pair", Point { x: 5.0, y: 2.0 })?, 3.0);
    assert_fails(result(cx, &program, "pair", STEP), Argument, &["`n: u32`"]);
    assert_fails(result(cx, &program, "pair", Flipped { x: 5.0, y: 2.0 }), Argument, &["`x`"]);
    assert_eq!(result(cx, &program, "quad", Area { x: 1.0, y: 2.0, w: 3.0, h: 4.0 })?, 4.0);
    assert_eq!(result(cx, &program, "quad", [[1.0_f32, 2.0], [3.0, 4.0]])?, 4.0);
    assert_eq!(result(cx, &program, "point", [5.0_f32, 2.0])?, 3.0);
    assert_eq!(result(cx, &program, "point", Float2::from([5.0, 2.0]))?, 3.0);
    assert_fails(result(cx, &program, "point", [5, 2]), Argument, &["field `x` is `float`", "i32"]);
    assert_fails(result(cx, &program, "point", [5.0_f64]), Argument, &["field `x`", "f64"]);
    Ok(())
}

fn nested_structs_and_arrays_are_compared_to_any_depth(cx: &Context) -> Outcome {
    structs! {
        Face { tag: u8, gap: [u8; 3], corners: [Point; 2], more: [u32; 3], normal: Float3 }
        Turned { tag: u8, gap: [u8; 3], edge: [Flipped; 2], more: [u32; 3], normal: Float3 }
        Early { tag: u8, gap: [u8; 3], corners: [f32; 3], count: [u32; 4], normal: Float4 }
    }
    let program = cx.build(SOURCE)?;
    let corners = [Point { x: 1.0, y: 2.0 }, Point { x: 3.0, y: 4.0 }];
    let face = Face { corners, normal: [10.0, 20.0, 30.0].into(), ..Face::zeroed() };
    assert_eq!(result(cx, &program, "face", face)?, 34.0);
    assert_fails(result(cx, &program, "face", Turned::zeroed()), Argument, &["`x` is at byte 4"]);
    let early = result(cx, &program, "face", Early::zeroed());
    assert_fails(early, Argument, &["`corners[1].y` is `float`", "`count[0]: u32`"]);
    Ok(())
}

fn union_takes_any_member_and_padding_any_type(cx: &Context) -> Outcome {
    structs! {
        Real { kind: i32, real: f32 }
        Whole { kind: i32, whole: i32 }
        Short { kind: i32, halves: [i16; 2] }
        Spaced { time_step: f32, padding: [u8; 12] }
        Crowded { time_step: f32, more: [f32; 3] }
    }
    let program = cx.build(SOURCE)?;
    assert_eq!(result(cx, &program, "tagged", Real { kind: 0, real: 1.5 })?, 1.5);
    assert_eq!(result(cx, &program, "tagged", Whole { kind: 1, whole: 7 })?, 7.0);
    assert_fails(result(cx, &program, "tagged", Short::zeroed()), Argument, &["union", "i16"]);
    assert_eq!(result(cx, &program, "spaced", Spaced { time_step: 2.0, padding: [0; 12] })?, 2.0);
    assert_fails(result(cx, &program, "spaced", Crowded::zeroed()), Argument, &["`more[0]: f32`"]);
    Ok(())
}

fn struct_with_unseen_fields_needs_a_cast_or_a_description(cx: &Context) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, Zeroable)]
    #[repr(transparent)]
    struct Foreign<const ID: u8>(Step);
    ucl::describe!(Foreign<1> as Step);
    ucl::describe!(Foreign<2>, Foreign<3> { 0 });
    structs! { Holder { dt: std::num::Wrapping<i32>, n: u32 } }

    let (program, unseen) = (cx.build(SOURCE)?, cx.queue().upload(&[Foreign::<0>(STEP)])?);
    let advice = &["cannot see", "`ucl::Pod`", "`ucl::Cast(..)`"];
    assert_fails(result(cx, &program, "by_value", Foreign::<0>(STEP)), Argument, advice);
    assert_fails(result(cx, &program, "in_constant", &unseen), Argument, advice);
    assert_fails(result(cx, &program, "by_value", Holder::zeroed()), Argument, advice);
    assert_eq!(result(cx, &program, "by_value", Cast(Foreign::<0>(STEP)))?, 3.0);
    assert_eq!(result(cx, &program, "in_constant", Cast(&unseen))?, 3.0);
    assert_eq!(result(cx, &program, "in_constant", unseen.view().cast::<Step>()?)?, 3.0);
    assert_eq!(result(cx, &program, "by_value", Foreign::<1>(STEP))?, 3.0);
    assert_eq!(result(cx, &program, "by_value", Foreign::<3>(STEP))?, 3.0);

    assert_fails(result(cx, &program, "by_value", Cast(1_u32)), Argument, &["8 bytes", "has 4"]);
    let odd = cx.queue().zeros::<u8>(12)?;
    assert_fails(result(cx, &program, "in_constant", Cast(&odd)), Argument, &["whole elements"]);
    Ok(())
}

fn run_time_struct_needs_a_layout_or_a_cast(cx: &Context) -> Outcome {
    let layout = |fields: [(&str, usize, Scalar); 2]| -> &'static TypeLayout {
        let fields = fields.map(|(name, offset, scalar)| Field {
            name: name.into(),
            offset,
            layout: TypeLayout::Plain(DataType::number(scalar, 1)),
        });
        let all = Fields { name: "Mine".into(), size: 8, align: 4, fields: fields.into() };
        Box::leak(Box::new(TypeLayout::Struct(all)))
    };
    let program = cx.build(SOURCE)?;
    let bytes = DynArg::value(bytemuck::bytes_of(&STEP), ucl::data_type::<Step>())?;
    let run = |arg| result(cx, &program, "by_value", arg);
    assert_fails(run(bytes), Argument, &["`DynArg::with_layout`"]);
    assert_eq!(run(bytes.cast())?, 3.0);
    assert_eq!(
        run(bytes.with_layout(layout([("dt", 0, Scalar::F32), ("n", 4, Scalar::U32)]))?)?,
        3.0
    );
    assert_fails(run(bytes.with_layout(ucl::type_layout::<Swapped>())?), Argument, DT_IS_MISPLACED);
    let beyond = layout([("dt", 0, Scalar::F32), ("n", usize::MAX, Scalar::U32)]);
    assert_fails(run(bytes.with_layout(beyond)?), Argument, &["`Mine`", "`n` ends after"]);
    assert_fails(bytes.with_layout(ucl::type_layout::<Float4>()), Invalid, &["16 bytes"]);
    Ok(())
}

fn packed_floats_are_no_float3s(cx: &Context) -> Outcome {
    let program = cx.build(SOURCE)?;
    let floats = cx.queue().upload(&std::array::from_fn::<_, 12, _>(|index| index as f32))?;
    assert_fails(result(cx, &program, "triples", &floats), Argument, &["`Float3`", "`vload3`"]);
    assert_eq!(result(cx, &program, "triples", floats.view().cast::<Float3>()?)?, 4.0);
    Ok(())
}

fn declaration_gives_the_kernel_the_fields_of_rust(cx: &Context) -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(C, packed)]
    struct Tight(u8, i32);
    structs! {
        Cell { at: Float3, corners: [[Point; 2]; 1], local: i16, r#type: Tight, flag: u8, step: Step }
    }
    let kernel = "__kernel void sum(Cell c, __global float *out) {
        *out = c.at.z + c.corners[0][1].x + c.local_ + c.type._1 + c.flag + c.step.n;
    }";
    let declarations = ucl::declaration::<Cell>()? + &ucl::declaration::<Step>()?;
    let corners = [[Point::zeroed(), Point { x: 20.0, y: 0.0 }]];
    let at = [0.0, 0.0, 1.0].into();
    let cell = Cell { at, corners, local: 300, r#type: Tight(0, 4000), flag: 50, step: STEP };
    assert_eq!(result(cx, &cx.build(&(declarations + kernel))?, "sum", cell)?, 4377.0);
    assert_fails(ucl::declaration::<f32>(), Invalid, &["`f32`", "no struct"]);
    Ok(())
}

fn saved_program_keeps_its_fields(cx: &Context) -> Outcome {
    let levels = (0..60).map(|n| format!("typedef struct {{ S{n} inner; }} S{};", n + 1));
    let deep =
        format!("typedef Step S0; {} kernel void deep(S60 s) {{}}", levels.collect::<String>());
    let program = cx.build(&format!("{SOURCE}{deep}"))?;
    let loaded = load(cx.device(), &program.save().to_bytes()?)?;
    assert_eq!(loaded.signatures(), program.signatures());
    assert_fails(result(cx, &loaded, "by_value", SWAPPED), Argument, DT_IS_MISPLACED);
    Ok(())
}

/// `program` as 0.1.0 saved it, loaded again.
fn without_fields(cx: &Context, program: &Program) -> Outcome<Program> {
    let old = with_header(&program.save().to_bytes()?, |header| {
        for signature in header["signatures"].as_array_mut().unwrap() {
            for parameter in signature["parameters"].as_array_mut().unwrap() {
                parameter.as_object_mut().unwrap().remove("layout");
            }
        }
    })?;
    Ok(load(cx.device(), &old)?)
}

fn program_saved_without_fields_gets_them_from_its_sources(cx: &Context) -> Outcome {
    let loaded = without_fields(cx, &cx.build(SOURCE)?)?;
    assert!(loaded.was_reused());
    assert_eq!(result(cx, &loaded, "by_value", STEP)?, 3.0);
    assert_fails(result(cx, &loaded, "by_value", SWAPPED), Argument, DT_IS_MISPLACED);
    Ok(())
}

fn cuda_structs_are_compared_by_field(cx: &Context) -> Outcome {
    super::common::needs_cpp(cx)?;
    let text = "struct Step { float dt; unsigned n; };
        __global__ void by_value(Step step, float *out) { *out = step.dt * step.n; }";
    let program = cx.build_source(&Source::from_text(text).language(ucl::Language::Cuda))?;
    for program in [without_fields(cx, &program)?, program] {
        assert_eq!(result(cx, &program, "by_value", STEP)?, 3.0);
        assert_fails(result(cx, &program, "by_value", SWAPPED), Argument, DT_IS_MISPLACED);
    }
    Ok(())
}
