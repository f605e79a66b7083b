//! Which of the files that define a name is meant: the one that the preprocessor brings in, or else the
//! one that the linker would be given. Includes are followed only where the name leaves a doubt.

use std::sync::LazyLock;

use kenning_index_format::NodeKind;
use rustc_hash::FxHashSet;

use super::includes::{
    first_included, included_beside, included_directly, is_header, is_hosted, is_in_include_folder, is_searched,
    may_see_more,
};
use super::systems::{System, is_stand_in, system_of};
use super::{EXTERN, LINKED, stem};
use crate::facts::{Bind, FileId, Key, Name, ScopeKind, Space};
use crate::resolve::{Callee, Eval, Global, Typed, Value, ValueId, folder_of, shared_folders};

/// Of the files that define a name, the nearest so many are weighed.
const MAX_WEIGHED: usize = 32;
/// More definitions than this that are equally likely leave the name unresolved.
const MAX_ALTERNATIVES: usize = 5;

static LIBRARY_NAMES: LazyLock<FxHashSet<Name>> =
    LazyLock::new(|| include_str!("library_names.txt").split_ascii_whitespace().map(Name::of).collect());

pub fn is_library_name(name: Name) -> bool {
    LIBRARY_NAMES.contains(&name)
}

/// What one file has under the name.
struct Offer {
    file: FileId,
    typed: Typed,
    flags: Bind,
}

impl Offer {
    fn is(&self, flag: Bind) -> bool {
        self.flags.contains(flag)
    }
}

struct Search<'e, 'w> {
    eval: &'e mut Eval<'w>,
    global: Global,
    /// The C library has the name too, and the code may mean that one.
    is_contested: bool,
    /// The other files that have it: for those that include them, and for the linker.
    textual: Vec<FileId>,
    linked: Vec<FileId>,
}

/// `files` are nearest first.
pub fn choose(eval: &mut Eval, global: Global, mut files: Vec<FileId>) -> Option<Typed> {
    let Global { home, path, name, space } = global;
    let is_contested = path == Name::NONE && is_library_name(name) && !eval.is_library(home) && is_hosted(eval, home);
    let mut search = Search { eval, global, is_contested, textual: Vec::new(), linked: Vec::new() };
    let mut seen: Vec<Offer> = Vec::new();
    for &file in &files {
        if file == home || search.eval.is_library(file) {
            seen.extend(search.offer(file));
        }
    }
    if seen.first().is_some_and(|own| !own.is(Bind::OVERLOAD)) {
        return Some(seen.swap_remove(0).typed);
    }
    files.retain(|&file| file != home && !search.eval.is_library(file));
    let linked = if files.is_empty() { Vec::new() } else { search.publishers(LINKED) };
    for file in files {
        match linked.binary_search(&file).is_ok() && !is_header(search.eval.path(file)) {
            true if space.contains(Space::VALUE) => search.linked.push(file),
            _ => search.textual.push(file),
        }
    }
    search.add_included(&mut seen);
    if seen.is_empty() {
        seen.extend(search.presumed());
    }
    match seen.iter().position(|offer| !offer.is(Bind::OVERLOAD)) {
        Some(index) => Some(search.with_alternatives(seen.swap_remove(index))),
        None if seen.is_empty() => search.undeclared(),
        None => search.with_definitions(seen),
    }
}

impl Search<'_, '_> {
    /// The files that bind the name with a mark, ascending.
    fn publishers(&mut self, mark: Name) -> Vec<FileId> {
        let family = self.eval.family(self.global.home);
        self.eval.publishers(family, Key::global(family, self.global.path, mark.join(self.global.name)))
    }

    /// A replacement for part of the C library that only some systems need is taken to be left out.
    fn offer(&mut self, file: FileId) -> Option<Offer> {
        let (typed, flags) = self.eval.offered(file, self.global)?;
        let is_left_out = self.is_contested && (flags.contains(Bind::CONDITIONAL) || self.is_placed_apart(file));
        (!is_left_out).then_some(Offer { file, typed, flags })
    }

    fn nearness(&self, file: FileId) -> usize {
        shared_folders(self.eval.path(self.global.home), self.eval.path(file))
    }

    fn is_likely_included(&self, file: FileId) -> bool {
        let path = self.eval.path(file);
        is_header(path) && is_searched(folder_of(path), self.eval.path(self.global.home))
    }

    /// Adds what the included files offer: the first definition, or all overloads.
    fn add_included(&mut self, seen: &mut Vec<Offer>) {
        if let [only] = self.textual[..]
            && !self.is_contested
            && self.is_likely_included(only)
        {
            match self.offer(only) {
                Some(offer) if self.linked.is_empty() || offer.is(Bind::OVERLOAD) => {
                    self.textual.clear();
                    return seen.push(offer);
                }
                Some(_) => {}
                None => return self.textual.clear(),
            }
        }
        // A header's names are also read for the sake of the file that includes it.
        for viewer in [self.global.home, self.eval.file()] {
            while let Some(file) = first_included(self.eval, viewer, &self.textual) {
                self.textual.retain(|&other| other != file);
                seen.extend(self.offer(file));
                if seen.last().is_some_and(|offer| !offer.is(Bind::OVERLOAD)) {
                    return;
                }
            }
            if !seen.is_empty() {
                return;
            }
        }
    }

    /// The header that is probably included although no path to it was found.
    fn presumed(&mut self) -> Option<Offer> {
        if self.is_contested || self.textual.is_empty() {
            return None;
        }
        let is_unsure = may_see_more(self.eval, self.global.home);
        let (mut likely, mut others) = (Vec::new(), Vec::new());
        for &file in self.textual.iter().filter(|&&file| is_header(self.eval.path(file))) {
            if self.is_likely_included(file) { likely.push(file) } else { others.push(file) }
        }
        if likely.is_empty() && is_unsure && self.linked.is_empty() {
            // Another component's public headers are a fair guess only where namespaces keep names apart.
            others.retain(|&file| self.global.path != Name::NONE || !is_in_include_folder(self.eval.path(file)));
            likely = others;
        }
        if !is_unsure && !self.linked.is_empty() {
            return None;
        }
        let mut offers = likely.into_iter().take(MAX_WEIGHED).filter_map(|file| self.offer(file));
        let (first, second) = (offers.next()?, offers.next());
        let nearness = self.nearness(first.file);
        let is_tied =
            second.is_some_and(|second| self.nearness(second.file) == nearness) && !self.is_likely_included(first.file);
        let is_outdone =
            !first.is(Bind::OVERLOAD) && self.linked.first().is_some_and(|&linked| self.nearness(linked) > nearness);
        (!is_tied && !is_outdone).then(|| Offer { typed: first.typed.inferred_if(true), ..first })
    }

    /// A header often has a stub for the builds that leave the real function out, and a file may include
    /// one of several that each define the function.
    fn with_alternatives(&mut self, offer: Offer) -> Typed {
        if !offers_function(self.eval, &offer) {
            return offer.typed;
        }
        let mut called = Vec::new();
        if offer.is(Bind::CONDITIONAL) {
            for real in self.likeliest_linked() {
                if !self.is_for_other_system(real.file) && first_included(self.eval, real.file, &[offer.file]).is_some()
                {
                    called.push(real.typed);
                }
            }
        }
        // With no value of its own, the stub is referred to and not called.
        let value = if called.is_empty() { offer.typed.value } else { ValueId::OPAQUE };
        if called.is_empty() && value.is_known() && !offer.is(Bind::CONDITIONAL) {
            let beside = included_beside(self.eval, self.global.home, offer.file, &self.textual);
            called.extend(beside.into_iter().take(MAX_ALTERNATIVES).filter_map(|file| Some(self.offer(file)?.typed)));
        }
        let is_one_of_several = !called.is_empty();
        called.push(Typed { value, ..offer.typed });
        self.eval.either(called).inferred_if(is_one_of_several)
    }

    fn is_for_other_system(&mut self, file: FileId) -> bool {
        let marks = self.eval.bindings_named(file, LINKED.join(self.global.name));
        self.is_placed_apart(file) || marks.iter().all(|mark| mark.flags.contains(Bind::CONDITIONAL))
    }

    /// Whether a file's path says that it is for a system which `home` is not for.
    fn is_placed_apart(&self, file: FileId) -> bool {
        let system = system_of(self.eval.path(file));
        matches!(system, System::Other(_)) && system != system_of(self.eval.path(self.global.home))
    }

    /// The versions for the systems that were passed over. With no value, they are referred to and not called.
    fn other_versions(&mut self, chosen: &[Offer]) -> Vec<Typed> {
        let mut files: Vec<FileId> = self.linked.iter().copied().take(MAX_WEIGHED).collect();
        files.retain(|&file| chosen.iter().all(|offer| offer.file != file) && self.is_placed_apart(file));
        files.into_iter().filter_map(|file| Some(Typed { value: ValueId::OPAQUE, ..self.offer(file)?.typed })).collect()
    }

    /// Nothing in sight has the name. C keeps no prototypes, so there that is the usual case.
    fn undeclared(&mut self) -> Option<Typed> {
        let mut offers = self.likeliest_linked();
        if offers.is_empty() {
            return self.opaque_type();
        }
        let is_doubtful = offers.len() > 1 || self.is_contested;
        offers.retain(|offer| match offers_function(self.eval, offer) {
            true => self.global.path == Name::NONE,
            false => self.is_declared_extern(),
        });
        if offers.is_empty() {
            return None;
        }
        let others = self.other_versions(&offers);
        let all = offers.into_iter().map(|offer| offer.typed).chain(others).collect();
        Some(self.eval.either(all).inferred_if(is_doubtful))
    }

    /// Without this, any name that a macro declares would be taken for some file's global variable.
    fn is_declared_extern(&mut self) -> bool {
        self.publishers(EXTERN).into_iter().any(|file| file == self.global.home || is_header(self.eval.path(file)))
    }

    /// A type that a header only names, and that the source file beside the header defines, or one alone.
    fn opaque_type(&mut self) -> Option<Typed> {
        if self.is_contested || !self.global.space.contains(Space::TYPE) || self.textual.len() > MAX_ALTERNATIVES {
            return None;
        }
        self.global.space = Space::TYPE;
        let is_sole = self.textual.len() == 1 && self.publishers(EXTERN).contains(&self.global.home);
        let offer = self.textual.clone().into_iter().find_map(|file| {
            let offer = self.offer(file).filter(|offer| !offer.typed.via.is_empty())?;
            (is_sole || self.seen_header_of(file).is_some()).then_some(offer)
        })?;
        Some(offer.typed.inferred_if(true))
    }

    /// The header that has a source file's name and that both it and `home` include.
    fn seen_header_of(&mut self, source: FileId) -> Option<FileId> {
        let mut headers = included_directly(self.eval, source);
        headers.retain(|&header| stem(self.eval.path(header)) == stem(self.eval.path(source)));
        first_included(self.eval, self.global.home, &headers)
    }

    /// The definitions that are likeliest to be linked with `home`: one beside its own header, else those
    /// that share a header with it, and of those the nearest.
    fn likeliest_linked(&mut self) -> Vec<Offer> {
        let home = self.global.home;
        let files: Vec<FileId> = self.linked.iter().copied().take(MAX_WEIGHED).collect();
        let mut offers: Vec<Offer> = files.into_iter().filter_map(|file| self.offer(file)).collect();
        if self.is_contested {
            offers.retain(|offer| !self.eval.is_test(offer.file) || self.eval.is_test(home));
            // One that shares no header with the caller is a shim to preload, or another program's.
            offers.retain(|offer| self.shares_header(offer.file));
        }
        if offers.len() > 1 {
            let ranks: Vec<_> = offers.iter().map(|offer| self.rank(offer.file)).collect();
            let mut ranks_in_turn = ranks.iter();
            offers.retain(|_| ranks_in_turn.next() == ranks.iter().max());
            offers.iter_mut().for_each(|offer| offer.typed = offer.typed.clone().inferred_if(true));
        }
        if offers.len() > MAX_ALTERNATIVES { Vec::new() } else { offers }
    }

    fn shares_header(&mut self, file: FileId) -> bool {
        let included = included_directly(self.eval, file);
        first_included(self.eval, self.global.home, &included).is_some()
    }

    fn rank(&mut self, file: FileId) -> impl Ord + use<> {
        let home = self.global.home;
        let is_usable = (self.eval.is_test(home) || !self.eval.is_test(file)) && !self.is_for_other_system(file);
        let header = self.seen_header_of(file);
        let is_beside =
            header.is_some_and(|header| folder_of(self.eval.path(header)) == folder_of(self.eval.path(file)));
        let shares_header = self.shares_header(file);
        let (system, own) = (system_of(self.eval.path(file)), system_of(self.eval.path(home)));
        let is_ported = matches!(own, System::Other(_)) && system == own;
        let place = (self.nearness(file), header.is_some(), system == System::Linux);
        (is_usable, is_ported, !is_stand_in(self.eval.path(file)), is_beside, shares_header, place)
    }

    /// The overloads in sight, with the definitions of those that are prototypes.
    fn with_definitions(&mut self, seen: Vec<Offer>) -> Option<Typed> {
        let mut declared = self.eval.overloaded(seen.into_iter().map(|offer| offer.typed).collect())?;
        let Value::Function(overloads) = self.eval.get(declared.value).clone() else { return Some(declared) };
        let mut overloads = overloads.to_vec();
        let mut undefined: Vec<Callee> = overloads.clone();
        undefined
            .retain(|callee| !self.eval.is_library(callee.file) && self.eval.definition(callee, &overloads).is_none());
        if undefined.is_empty() {
            return Some(declared);
        }
        let mut candidates = self.qualified_definitions();
        for offer in self.ranked_definitions() {
            match self.eval.get(offer.typed.value) {
                Value::Function(callees) if offer.is(Bind::OVERLOAD) => candidates.extend(callees.iter().cloned()),
                // It is defined in C, which has one function of a name.
                _ if candidates.is_empty() => return Some(offer.typed),
                _ => {}
            }
        }
        for prototype in undefined {
            let Some(def) = self.eval.definition(&prototype, &candidates) else { continue };
            overloads.extend(candidates.iter().find(|callee| self.eval.function_def(callee) == Some(def)).cloned());
            declared.via.push(def);
        }
        Some(Typed { value: self.eval.intern(Value::Function(overloads.into())), ..declared })
    }

    /// Every file that may hold the definition of a prototype, likeliest first. A template's is in a header.
    fn ranked_definitions(&mut self) -> Vec<Offer> {
        let headers = self.textual.iter().filter(|&&file| is_header(self.eval.path(file)));
        let mut files: Vec<FileId> = self.linked.iter().chain(headers).copied().take(MAX_WEIGHED).collect();
        if self.linked.len() > 1 {
            files.sort_by_cached_key(|&file| std::cmp::Reverse(self.rank(file)));
        }
        files.into_iter().filter_map(|file| self.offer(file)).collect()
    }

    /// Those written as `space::name`, which the walk could not tell from methods.
    fn qualified_definitions(&mut self) -> Vec<Callee> {
        let Global { home, path, name, .. } = self.global;
        let (family, mut found) = (self.eval.family(home), Vec::new());
        if path == Name::NONE {
            return found;
        }
        let mut files = self.eval.publishers(family, Key::member(family, name));
        files.sort_by_cached_key(|&file| std::cmp::Reverse(self.nearness(file)));
        for file in files.into_iter().take(MAX_WEIGHED) {
            for binding in self.eval.bindings_named(file, name) {
                let ScopeKind::Extension { target, .. } = self.eval.scope(file, binding.scope).kind else { continue };
                let (owner, function) = (self.eval.value(file, target), self.eval.value(file, binding.value));
                match (self.eval.get(owner), self.eval.get(function)) {
                    (Value::Namespace { path: owner, .. }, Value::Function(callees)) if *owner == path => {
                        found.extend(callees.iter().cloned());
                    }
                    _ => {}
                }
            }
        }
        found
    }
}

fn offers_function(eval: &mut Eval, offer: &Offer) -> bool {
    offer.typed.via.iter().any(|&def| eval.symbol(def).kind == NodeKind::Function)
}
