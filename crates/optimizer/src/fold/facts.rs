//! Combining facts, which takes the class hierarchy.

use rung_classfile::BasicType;

use crate::context::Context;
use crate::ir::{ClassRef, Facts, Graph, Op, Type, Value};

impl Context<'_> {
    /// What holds of a value whose declared class is `class`. The verifier lets any object pass for an interface.
    pub fn declared(&self, ty: BasicType, class: Option<ClassRef>) -> Facts {
        match class.filter(|_| ty == BasicType::Reference) {
            Some(class) if !self.host.class(class).is_interface => self.instance_of(class),
            _ => Facts::of_basic(ty),
        }
    }

    /// What holds of a value that has the type `descriptor` in the class `context`.
    pub fn described(&self, context: ClassRef, descriptor: &[u8]) -> Facts {
        let ty = BasicType::of(descriptor);
        let says_more = ty == BasicType::Reference && descriptor != b"Ljava/lang/Object;";
        self.declared(ty, says_more.then(|| self.host.declared_class(context, descriptor)).flatten())
    }

    /// Null, or an instance of `class`.
    pub fn instance_of(&self, class: ClassRef) -> Facts {
        let info = self.host.class(class);
        let is_object = info.superclass.is_none() && !info.is_interface;
        Facts { class: (!is_object).then_some(class), exact: info.is_leaf, ..Facts::NONE }
    }

    /// What holds of an element of an array of references.
    pub fn element_of(&self, array: &Facts) -> Facts {
        let element = array.class.and_then(|class| self.host.class(class).element);
        element.map_or(Facts::NONE, |(ty, class)| self.declared(ty, Some(class)))
    }

    /// Whether an object with these facts is an instance of `class`, if they tell.
    pub fn is_instance(&self, facts: &Facts, class: ClassRef) -> Option<bool> {
        if let Some(exact) = facts.exact_class() {
            return Some(self.host.is_subtype(exact, class));
        }
        let wanted = self.host.class(class);
        if wanted.superclass.is_none() && !wanted.is_interface && !wanted.is_leaf {
            return Some(true);
        }
        let known = facts.class?;
        if self.host.is_subtype(known, class) {
            // A declared array of interfaces is as unchecked as a declared interface.
            let is_unchecked = wanted.element.is_some() && self.involves_interface(known);
            return (!is_unchecked).then_some(true);
        }
        let may_overlap =
            || self.host.is_subtype(class, known) || self.involves_interface(known) || self.involves_interface(class);
        (!may_overlap()).then_some(false)
    }

    pub fn involves_interface(&self, class: ClassRef) -> bool {
        let info = self.host.class(class);
        info.is_interface || info.element.is_some_and(|(_, element)| self.involves_interface(element))
    }

    pub fn implies(&self, known: &Facts, wanted: &Facts) -> bool {
        let class_holds = wanted.class.is_none_or(|class| match wanted.exact {
            true => known.exact_class() == Some(class),
            false => known.class.is_some_and(|known| self.host.is_subtype(known, class)),
        });
        class_holds && known.is_within(wanted) && (known.non_null || !wanted.non_null)
    }

    /// What holds of a value of which both hold. Of two unrelated types it keeps the one that is a class.
    pub fn meet(&self, a: &Facts, b: &Facts) -> Facts {
        let keeps_a = match (a.class, b.class) {
            (_, None) => true,
            (None, _) => false,
            (Some(_), Some(_)) if a.exact || b.exact => a.exact,
            (Some(x), Some(y)) => {
                self.host.is_subtype(x, y) || (self.host.class(y).is_interface && !self.host.is_subtype(y, x))
            }
        };
        let typed = if keeps_a { a } else { b };
        Facts { min: a.min.max(b.min), max: a.max.min(b.max), non_null: a.non_null || b.non_null, ..*typed }
    }

    /// What holds of a value that is any one of `values`.
    pub fn join(&self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> Facts {
        let mut may_be_null = false;
        let objects = values.into_iter().filter(|&value| {
            may_be_null |= graph.is_null(value);
            !graph.is_null(value)
        });
        let joined = objects.map(|value| graph[value].facts).reduce(|a, b| Facts {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            class: a.class.zip(b.class).and_then(|(x, y)| self.common_superclass(x, y)),
            exact: a.exact && b.exact && a.class == b.class,
            non_null: a.non_null && b.non_null,
        });
        joined.map_or(Facts::NONE, |facts| Facts { non_null: facts.non_null && !may_be_null, ..facts })
    }

    fn common_superclass(&self, a: ClassRef, b: ClassRef) -> Option<ClassRef> {
        if a == b || self.host.is_subtype(a, b) {
            return Some(b);
        }
        let mut supers = std::iter::successors(Some(a), |&class| self.host.class(class).superclass);
        supers.find(|&class| self.host.is_subtype(b, class)).and_then(|class| self.instance_of(class).class)
    }
}

/// What the values that meet at a merge come to.
pub(crate) enum Merged {
    Same(Value),
    /// One value, of which each path has proved these facts in its own way.
    Refined(Value, Facts),
    Distinct,
}

/// The values are resolved, and there is at least one.
pub(crate) fn merge(graph: &Graph, cx: &Context<'_>, values: &[Value]) -> Merged {
    if values.iter().all(|&value| value == values[0]) {
        return Merged::Same(values[0]);
    }
    let origins = |value: Value| {
        std::iter::successors(Some(value), |&v| matches!(graph[v].op, Op::Refine).then(|| graph.input(v, 0)))
    };
    let is_shared = |&origin: &Value| values[1..].iter().all(|&value| origins(value).any(|other| other == origin));
    let Some(shared) = origins(values[0]).find(is_shared) else { return Merged::Distinct };
    let facts = cx.join(graph, values.iter().copied());
    // The verifier may know a common type that the facts cannot express; a phi keeps its uses below the casts.
    if facts.class.is_none() && values.iter().all(|&value| graph[value].facts.class.is_some()) {
        Merged::Distinct
    } else if graph[shared].ty != Type::Ref || cx.implies(&graph[shared].facts, &facts) {
        Merged::Same(shared)
    } else {
        Merged::Refined(shared, facts)
    }
}
