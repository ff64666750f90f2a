//! IR types, interned, with their sizes on one machine.

use std::fmt;

use dagscope_trace::isd::{Float, Vt};
use rustc_hash::FxHashMap;

use super::DataLayout;

/// How deep types and constants may nest. Code that walks them may recurse.
pub(super) const MAX_NESTING: u32 = 100;

/// A type. Equal types have equal ids; a named struct equals only itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(u32);

impl TypeId {
    pub const VOID: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const POINTER: Self = Self(2);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Int(u32),
    Float(Float),
    Pointer,
    Vector {
        element: TypeId,
        count: u32,
    },
    Array {
        element: TypeId,
        count: u64,
    },
    Struct {
        fields: Box<[TypeId]>,
        packed: bool,
    },
    Function {
        result: TypeId,
        parameters: Box<[TypeId]>,
        variadic: bool,
    },
    /// A type with no values in the built-in pipeline, as it is written: `token`, `opaque` …
    Other(Box<str>),
}

/// What IR calls each format of floats.
pub(super) const FLOATS: [(&str, Float); 7] = [
    ("float", Float::Single),
    ("double", Float::Double),
    ("half", Float::Half),
    ("bfloat", Float::BFloat),
    ("x86_fp80", Float::X87),
    ("fp128", Float::Quad),
    ("ppc_fp128", Float::DoubleDouble),
];

#[derive(Clone, Debug, Default)]
struct Extent {
    /// The distance between two in an array. It saturates.
    size: u64,
    align: u64,
    field_offsets: Box<[u64]>,
}

/// The types of one module.
#[derive(Debug, Default)]
pub(crate) struct Types {
    types: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
    names: FxHashMap<TypeId, String>,
    /// Every type, after those that it holds.
    inside_out: Vec<TypeId>,
    extents: Vec<Extent>,
    layout: DataLayout,
}

impl Types {
    pub(super) fn new() -> Self {
        let mut types = Self::default();
        for ty in [Type::Void, Type::Int(1), Type::Pointer] {
            types.intern(ty);
        }
        types
    }

    pub fn get(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }

    /// The element of a vector; any other type itself.
    pub fn scalar(&self, id: TypeId) -> TypeId {
        match self.get(id) {
            Type::Vector { element, .. } => *element,
            _ => id,
        }
    }

    /// How many elements a vector has.
    pub fn lanes(&self, id: TypeId) -> Option<u32> {
        match self.get(id) {
            Type::Vector { count, .. } => Some(*count),
            _ => None,
        }
    }

    /// How many members a struct, array or vector has.
    pub fn member_count(&self, id: TypeId) -> Option<u64> {
        match self.get(id) {
            Type::Vector { count, .. } => Some(u64::from(*count)),
            Type::Array { count, .. } => Some(*count),
            Type::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// The type of a struct's field, or of any element of an array or vector.
    pub fn member(&self, id: TypeId, index: u64) -> Option<TypeId> {
        match self.get(id) {
            Type::Vector { element, .. } | Type::Array { element, .. } => Some(*element),
            Type::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// Where a member starts, in bytes.
    pub fn member_offset(&self, id: TypeId, index: u64) -> u64 {
        match self.get(id) {
            Type::Struct { .. } => self.extents[id.0 as usize].field_offsets[index as usize],
            _ => self.member(id, index).map_or(0, |member| self.size(member).wrapping_mul(index)),
        }
    }

    /// The width of a scalar or vector; 0 for other types.
    pub fn bits(&self, id: TypeId) -> u64 {
        match self.get(id) {
            Type::Int(bits) => u64::from(*bits),
            Type::Float(format) => Vt::Float(*format).bits().into(),
            Type::Pointer => 8 * self.layout.pointer_size,
            Type::Vector { element, count } => self.bits(*element) * u64::from(*count),
            _ => 0,
        }
    }

    /// The bytes that a value takes, padding included.
    pub fn size(&self, id: TypeId) -> u64 {
        self.extents[id.0 as usize].size
    }

    pub fn align(&self, id: TypeId) -> u64 {
        self.extents[id.0 as usize].align
    }

    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// The type as IR writes it, abridged where it nests deeply.
    pub fn display(&self, id: TypeId) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, id, 3))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, id: TypeId, levels: u32) -> fmt::Result {
        if let Some(name) = self.names.get(&id) {
            return write!(f, "%{name}");
        }
        let list = |ids: &[TypeId]| {
            let member = |id| fmt::from_fn(move |f| self.write(f, id, levels - 1)).to_string();
            let members: Vec<String> = ids.iter().copied().map(member).collect();
            members.join(", ")
        };
        match self.get(id) {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float(format) => {
                f.write_str(FLOATS.iter().find(|row| row.1 == *format).map_or("", |row| row.0))
            }
            Type::Pointer => f.write_str("ptr"),
            Type::Other(text) => f.write_str(text),
            _ if levels == 0 => f.write_str("…"),
            Type::Vector { element, count } => write!(f, "<{count} x {}>", list(&[*element])),
            Type::Array { element, count } => write!(f, "[{count} x {}]", list(&[*element])),
            Type::Struct { fields, packed: false } => write!(f, "{{ {} }}", list(fields)),
            Type::Struct { fields, packed: true } => write!(f, "<{{ {} }}>", list(fields)),
            Type::Function { result, parameters, .. } => {
                write!(f, "{} ({})", list(&[*result]), list(parameters))
            }
        }
    }

    pub(super) fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(id) = self.ids.get(&ty) {
            return *id;
        }
        let id = TypeId(self.types.len() as u32);
        self.types.push(ty.clone());
        self.ids.insert(ty, id);
        id
    }

    /// A new named type, opaque until it is defined.
    pub(super) fn declare(&mut self, name: String) -> TypeId {
        let id = TypeId(self.types.len() as u32);
        self.types.push(Type::Other("opaque".into()));
        self.names.insert(id, name);
        id
    }

    pub(super) fn define(&mut self, named: TypeId, body: TypeId) {
        self.types[named.0 as usize] = self.get(body).clone();
    }

    /// Orders the types for [`Self::lay_out`]. The error is a named type that holds itself or
    /// nests too deeply.
    pub(super) fn seal(&mut self) -> Result<(), TypeId> {
        let mut depths = vec![0; self.types.len()];
        for id in (0..self.types.len() as u32).map(TypeId) {
            let mut last_named = id;
            if self.measure(id, MAX_NESTING, &mut depths, &mut last_named).is_none() {
                return Err(last_named);
            }
        }
        Ok(())
    }

    fn measure(
        &mut self,
        id: TypeId,
        room: u32,
        depths: &mut [u32],
        last_named: &mut TypeId,
    ) -> Option<u32> {
        if self.names.contains_key(&id) {
            *last_named = id;
        }
        if depths[id.0 as usize] == 0 {
            let members = match self.get(id) {
                Type::Struct { fields, .. } => fields.len() as u64,
                _ => 1,
            };
            let mut deepest = 0;
            for index in 0..members {
                let Some(member) = self.member(id, index) else { break };
                let depth = self.measure(member, room.checked_sub(1)?, depths, last_named)?;
                deepest = depth.max(deepest);
            }
            depths[id.0 as usize] = deepest + 1;
            self.inside_out.push(id);
        }
        Some(depths[id.0 as usize]).filter(|depth| *depth <= room + 1)
    }

    pub(super) fn lay_out(&mut self, layout: &DataLayout) {
        self.layout = layout.clone();
        self.extents = vec![Extent::default(); self.types.len()];
        for index in 0..self.inside_out.len() {
            let id = self.inside_out[index];
            self.extents[id.0 as usize] = self.extent(id);
        }
    }

    fn extent(&self, id: TypeId) -> Extent {
        let padded = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let bits = self.bits(id);
        let mut size = bits.div_ceil(8);
        let mut field_offsets = Vec::new();
        let align = match self.get(id) {
            Type::Int(_) => self.layout.integer_align(bits),
            Type::Float(_) => self.layout.float_align(bits),
            Type::Pointer => self.layout.pointer_align,
            Type::Vector { .. } => self.layout.vector_align(bits),
            Type::Array { element, count } => {
                size = self.size(*element).saturating_mul(*count);
                self.align(*element)
            }
            Type::Struct { fields, packed } => {
                let align_of = |field: &TypeId| if *packed { 1 } else { self.align(*field) };
                for field in fields {
                    let offset = padded(size, align_of(field));
                    field_offsets.push(offset);
                    size = offset.saturating_add(self.size(*field));
                }
                let least = if *packed { 1 } else { self.layout.aggregate_align };
                fields.iter().map(align_of).fold(least, u64::max)
            }
            Type::Void | Type::Function { .. } | Type::Other(_) => 1,
        };
        Extent { size: padded(size, align), align, field_offsets: field_offsets.into() }
    }
}
