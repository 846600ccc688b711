//! Vulkan's names for the values of its enums, without their prefix and in lower case.
//! Emitted descriptions and Amber scripts spell them so.

use crate::graphics::Topology;
use crate::image::{AddressMode, Border, CompareOp, Filter, ViewKind};
use crate::state::{BlendFactor, BlendOp, CullMode, FrontFace, LogicOp, PolygonMode, StencilOp};

pub trait Enumerant: Copy + 'static {
    const ALL: &[(&str, Self)];

    fn name(self) -> &'static str;
}

macro_rules! names {
    ($of:ident: $($variant:ident = $name:literal),*) => {
        impl Enumerant for $of {
            const ALL: &[(&str, Self)] = &[$(($name, Self::$variant)),*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }
    };
}

names!(Filter: Nearest = "nearest", Linear = "linear");
names!(AddressMode:
    Repeat = "repeat", MirroredRepeat = "mirrored_repeat", ClampToEdge = "clamp_to_edge",
    ClampToBorder = "clamp_to_border", MirrorClampToEdge = "mirror_clamp_to_edge"
);
names!(Border:
    FloatTransparentBlack = "float_transparent_black", IntTransparentBlack = "int_transparent_black",
    FloatOpaqueBlack = "float_opaque_black", IntOpaqueBlack = "int_opaque_black",
    FloatOpaqueWhite = "float_opaque_white", IntOpaqueWhite = "int_opaque_white"
);
names!(CompareOp:
    Never = "never", Less = "less", Equal = "equal", LessOrEqual = "less_or_equal", Greater = "greater",
    NotEqual = "not_equal", GreaterOrEqual = "greater_or_equal", Always = "always"
);
names!(Topology:
    PointList = "point_list", LineList = "line_list", LineStrip = "line_strip", TriangleList = "triangle_list",
    TriangleStrip = "triangle_strip", TriangleFan = "triangle_fan",
    LineListWithAdjacency = "line_list_with_adjacency", LineStripWithAdjacency = "line_strip_with_adjacency",
    TriangleListWithAdjacency = "triangle_list_with_adjacency",
    TriangleStripWithAdjacency = "triangle_strip_with_adjacency", PatchList = "patch_list"
);
names!(ViewKind:
    Line = "1d", Plane = "2d", Volume = "3d", Cube = "cube", LineArray = "1d_array", PlaneArray = "2d_array",
    CubeArray = "cube_array"
);
names!(PolygonMode: Fill = "fill", Line = "line", Point = "point");
names!(CullMode: None = "none", Front = "front", Back = "back", FrontAndBack = "front_and_back");
names!(FrontFace: CounterClockwise = "counter_clockwise", Clockwise = "clockwise");
names!(StencilOp:
    Keep = "keep", Zero = "zero", Replace = "replace", IncrementAndClamp = "increment_and_clamp",
    DecrementAndClamp = "decrement_and_clamp", Invert = "invert", IncrementAndWrap = "increment_and_wrap",
    DecrementAndWrap = "decrement_and_wrap"
);
names!(BlendFactor:
    Zero = "zero", One = "one", SrcColor = "src_color", OneMinusSrcColor = "one_minus_src_color",
    DstColor = "dst_color", OneMinusDstColor = "one_minus_dst_color", SrcAlpha = "src_alpha",
    OneMinusSrcAlpha = "one_minus_src_alpha", DstAlpha = "dst_alpha", OneMinusDstAlpha = "one_minus_dst_alpha",
    ConstantColor = "constant_color", OneMinusConstantColor = "one_minus_constant_color",
    ConstantAlpha = "constant_alpha", OneMinusConstantAlpha = "one_minus_constant_alpha",
    SrcAlphaSaturate = "src_alpha_saturate", Src1Color = "src1_color", OneMinusSrc1Color = "one_minus_src1_color",
    Src1Alpha = "src1_alpha", OneMinusSrc1Alpha = "one_minus_src1_alpha"
);
names!(BlendOp: Add = "add", Subtract = "subtract", ReverseSubtract = "reverse_subtract", Min = "min", Max = "max");
names!(LogicOp:
    Clear = "clear", And = "and", AndReverse = "and_reverse", Copy = "copy", AndInverted = "and_inverted",
    NoOp = "no_op", Xor = "xor", Or = "or", Nor = "nor", Equivalent = "equivalent", Invert = "invert",
    OrReverse = "or_reverse", CopyInverted = "copy_inverted", OrInverted = "or_inverted", Nand = "nand", Set = "set"
);
