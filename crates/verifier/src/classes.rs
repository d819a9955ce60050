//! Subtyping, over classes that are loaded only when names alone cannot decide.

use hashbrown::HashMap;
use rung_classfile::{Budget, ClassFile, MemberRef};

use crate::error::Fault;
use crate::types::{Element, OBJECT_NAME, Reference, Type};

/// What the verifier needs to know of other classes. `'a` is how long names live.
pub trait Hierarchy<'a> {
    type Class: Copy + PartialEq;
    type Error;

    /// The class being verified. Its superclasses are loaded already.
    fn current(&self) -> Self::Class;

    /// Loads a class or interface, never an array, with the current class's loader. Asked once for each name.
    fn load(&mut self, name: &'a [u8]) -> Result<Self::Class, Self::Error>;

    fn name(&self, class: Self::Class) -> &'a [u8];

    fn is_interface(&self, class: Self::Class) -> bool;

    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    /// Whether `class` itself declares this field or method, and if so, whether it is protected.
    fn declares_protected(&self, class: Self::Class, name: &[u8], descriptor: &[u8]) -> Option<bool>;

    /// Whether `class` is in the current class's run-time package.
    fn shares_package(&self, class: Self::Class) -> bool;
}

pub(crate) struct Classes<'a, 'h, H: Hierarchy<'a>> {
    hierarchy: &'h mut H,
    current_name: &'a [u8],
    loaded: HashMap<&'a [u8], H::Class>,
    /// For all the methods of the class together.
    pub(crate) budget: Budget,
}

impl<'a, 'h, H: Hierarchy<'a>> Classes<'a, 'h, H> {
    pub(crate) fn new(class: &ClassFile<'a>, hierarchy: &'h mut H) -> Self {
        let budget = Budget::for_input(class.pool.file_size());
        Self { hierarchy, current_name: class.name, loaded: HashMap::new(), budget }
    }

    fn load(&mut self, name: &'a [u8]) -> Result<H::Class, Fault<H::Error>> {
        // No loader could find a hidden class by its name.
        if name == self.current_name {
            return Ok(self.hierarchy.current());
        }
        if let Some(&class) = self.loaded.get(name) {
            return Ok(class);
        }
        let class = self.hierarchy.load(name).map_err(Fault::Hierarchy)?;
        self.loaded.insert(name, class);
        Ok(class)
    }

    /// `class`, then its superclasses.
    fn chain(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        std::iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    pub(crate) fn is_assignable(&mut self, from: Type<'a>, to: Type<'a>) -> Result<bool, Fault<H::Error>> {
        self.budget.spend(from.weight() + to.weight())?;
        match (from, to) {
            (_, Type::Top) | (Type::Null, Type::Object(_)) => Ok(true),
            (Type::Object(from), Type::Object(to)) => self.is_subtype(from, to),
            _ => Ok(from == to),
        }
    }

    /// Any class passes for an interface; `invokeinterface` checks at run time.
    fn is_subtype(&mut self, from: Reference<'a>, to: Reference<'a>) -> Result<bool, Fault<H::Error>> {
        let Element::Class(target) = to.element else { return Ok(from == to) };
        // Compare what is left of `from` once it has shed as many dimensions as `to` has.
        match (from.dimensions.checked_sub(to.dimensions), from.element) {
            (None, _) | (Some(0), Element::Primitive(_)) => Ok(false),
            (Some(1..), _) => Ok(matches!(target, OBJECT_NAME | b"java/lang/Cloneable" | b"java/io/Serializable")),
            (Some(0), Element::Class(source)) => {
                if source == target || target == OBJECT_NAME {
                    return Ok(true);
                }
                let target = self.load(target)?;
                if self.hierarchy.is_interface(target) {
                    return Ok(true);
                }
                let source = self.load(source)?;
                Ok(self.chain(source).any(|class| class == target))
            }
        }
    }

    /// The most exact type that both are assignable to.
    pub(crate) fn merge(&mut self, left: Type<'a>, right: Type<'a>) -> Result<Type<'a>, Fault<H::Error>> {
        self.budget.spend(left.weight() + right.weight())?;
        Ok(match (left, right) {
            _ if left == right => left,
            (Type::Null, object @ Type::Object(_)) | (object @ Type::Object(_), Type::Null) => object,
            (Type::Object(left), Type::Object(right)) => Type::Object(self.merge_references(left, right)?),
            _ => Type::Top,
        })
    }

    fn merge_references(
        &mut self,
        left: Reference<'a>,
        right: Reference<'a>,
    ) -> Result<Reference<'a>, Fault<H::Error>> {
        // An array of primitives counts as an object with one dimension less.
        let as_objects = |reference: Reference<'a>| match reference.element {
            Element::Class(name) => (reference.dimensions, Some(name)),
            Element::Primitive(_) => (reference.dimensions - 1, None),
        };
        let (left, right) = (as_objects(left), as_objects(right));
        let ((dimensions, shallow), (most_dimensions, deep)) = (left.min(right), left.max(right));
        let of_arrays = |name: Option<&'a [u8]>| {
            name.filter(|&name| name == b"java/lang/Cloneable" || name == b"java/io/Serializable")
                .unwrap_or(OBJECT_NAME)
        };
        let name = match (shallow, deep) {
            _ if dimensions < most_dimensions => of_arrays(shallow),
            (Some(_), Some(_)) => {
                self.common_superclass(left.1.unwrap_or(OBJECT_NAME), right.1.unwrap_or(OBJECT_NAME))?
            }
            _ => of_arrays(deep),
        };
        Ok(Reference { dimensions, element: Element::Class(name) })
    }

    fn common_superclass(&mut self, left: &'a [u8], right: &'a [u8]) -> Result<&'a [u8], Fault<H::Error>> {
        if left == OBJECT_NAME || right == OBJECT_NAME {
            return Ok(OBJECT_NAME);
        }
        let left = self.load(left)?;
        if self.hierarchy.is_interface(left) {
            return Ok(OBJECT_NAME);
        }
        let right = self.load(right)?;
        let common = self.chain(left).find(|&candidate| self.chain(right).any(|class| class == candidate));
        let Some(common) = common else { return Ok(OBJECT_NAME) };
        if common == self.hierarchy.current() {
            return Ok(self.current_name);
        }
        // The current loader may not see a superclass by its name.
        let name = self.hierarchy.name(common);
        self.loaded.entry(name).or_insert(common);
        Ok(name)
    }

    /// JVMS 4.10.1.8: a superclass's protected member in another package may be used only on objects of this class.
    pub(crate) fn may_use_on(&mut self, member: &MemberRef<'a>, object: Type<'a>) -> Result<bool, Fault<H::Error>> {
        let (current, this) = (self.hierarchy.current(), Type::class(self.current_name));
        if object == this || !self.chain(current).skip(1).any(|class| self.hierarchy.name(class) == member.class_name) {
            return Ok(true);
        }
        let named = self.load(member.class_name)?;
        let hierarchy = &*self.hierarchy;
        let found = self
            .chain(named)
            .find_map(|class| Some((class, hierarchy.declares_protected(class, member.name, member.descriptor)?)));
        if !found.is_some_and(|(holder, is_protected)| is_protected && !hierarchy.shares_package(holder)) {
            return Ok(true);
        }
        match object {
            // An array's `clone` is public, but old compilers name the one in `Object`.
            Type::Object(Reference { dimensions: 1.., .. }) => {
                Ok(member.class_name == OBJECT_NAME && member.name == b"clone")
            }
            _ if hierarchy.is_interface(current) && object == Type::class(OBJECT_NAME) => Ok(false),
            _ => self.is_assignable(object, this),
        }
    }
}
