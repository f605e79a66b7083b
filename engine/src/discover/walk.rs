//! Finding a project's files: what git tracks, and what it does not ignore, less `.kenningignore`.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::git::{Checkout, TrackedPaths, UserGit, config_value};
use super::inventory::{Inventory, Item, Observer, Obstacle, Role};
use super::listing::{self, GIT_IGNORE, KENNING_IGNORE, Listing, join};
use super::rules::Rules;
use crate::disk::{EntryKind, Root};
use crate::error::Result;

/// Takes stock of `root`. A file that is untouched since `known` keeps its hash and is not read.
pub(crate) fn walk(root: &Root, user: &UserGit, known: Option<&Inventory>) -> Result<Inventory> {
    let mut walk = Walk {
        observer: Observer::new(root)?,
        user,
        known,
        lead: String::new(),
        own_rules: Rules::default(),
        items: Mutex::default(),
    };
    let own_rules = walk.rule_file(KENNING_IGNORE, Role::Rules);
    walk.own_rules.add("", own_rules);
    let context = walk.enter_from_above();
    rayon::scope(|scope| walk.folder(scope, String::new(), context, false));

    let items = walk.items.into_inner();
    let mut items = items.unwrap_or_else(PoisonError::into_inner);
    items.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    // Each submodule asks for the user's git settings again.
    items.dedup();
    Ok(Inventory { items })
}

struct Walk<'a> {
    observer: Observer<'a>,
    user: &'a UserGit,
    known: Option<&'a Inventory>,
    /// The way to the root from the top of the checkout around it: empty, or ending in `/`.
    /// Git's rules are matched against paths that start with it.
    lead: String,
    own_rules: Rules,
    items: Mutex<Vec<Item>>,
}

/// What a folder inherits from those above it.
#[derive(Clone, Default)]
struct Context {
    rules: Rules,
    /// `None` outside a checkout.
    index: Option<Arc<GitIndex>>,
    /// Nothing in an ignored folder counts unless it is tracked.
    ignored: bool,
}

struct GitIndex {
    tracked: TrackedPaths,
    base_length: usize,
}

impl Context {
    fn is_tracked(&self, git_path: &str) -> bool {
        self.index
            .as_ref()
            .is_some_and(|index| (git_path.get(index.base_length..)).is_some_and(|path| index.tracked.covers(path)))
    }
}

impl Walk<'_> {
    /// The context of the root, which may be a subfolder of a checkout.
    fn enter_from_above(&mut self) -> Context {
        let root = self.observer.root;
        let checkout = Checkout::around(root);
        let top = checkout.as_ref().map(|checkout| checkout.top.as_path());
        // A checkout made above the root later on would bring rules of its own.
        for folder in root.ancestors().take_while(|&it| Some(it) != top).skip(1) {
            self.git_file(&folder.join(".git"));
        }
        let Some(checkout) = checkout.filter(|checkout| checkout.top != root) else {
            return Context::default();
        };
        let mut context = self.enter_checkout(&checkout, "", "");
        let mut folder = checkout.top.clone();
        for name in root.iter().skip(checkout.top.iter().count()) {
            let rules = self.git_file(&folder.join(GIT_IGNORE));
            context.rules.add(&self.lead, rules);
            folder.push(name);
            self.lead.push_str(&name.to_string_lossy());
            // The user asked for a folder that the checkout disowns, so it stands alone.
            if context.rules.ignores(&self.lead, true) {
                self.lead.clear();
                return Context::default();
            }
            self.lead.push('/');
        }
        context
    }

    /// `path` is the checkout's top as the graph names it, and `base` as git's rules do.
    fn enter_checkout(&self, checkout: &Checkout, path: &str, base: &str) -> Context {
        let configs = (self.user.config_files()).chain([checkout.common_dir.join("config")]);
        let configs: Vec<_> = configs.filter_map(|file| self.git_file(&file)).collect();
        let config = String::from_utf8_lossy(&configs.join(&b'\n')).into_owned();

        let mut rules = Rules::new(config_value(&config, "core", "ignorecase") == Some("true"));
        let excludes = (self.user).excludes_file(config_value(&config, "core", "excludesfile"));
        for file in excludes.into_iter().chain([checkout.common_dir.join("info/exclude")]) {
            rules.add(base, self.git_file(&checkout.top.join(file)));
        }

        self.git_file(&checkout.index_file());
        let tracked = checkout.tracked().unwrap_or_else(|| {
            self.record([Item::blocked(join(path, ".git/index"), Obstacle::UnreadableGitIndex)]);
            TrackedPaths::default()
        });
        Context { rules, index: Some(Arc::new(GitIndex { tracked, base_length: base.len() })), ignored: false }
    }

    /// `suspect`: the folder's name and neighbours suggest that a tool made it.
    fn folder<'s>(&'s self, scope: &rayon::Scope<'s>, path: String, above: Context, suspect: bool) {
        let (item, listing) = self.observer.folder(&path);
        let mut found = vec![item];
        match listing {
            Ok(listing) => {
                if let Some(context) = self.enter_folder(&path, &listing, above, suspect) {
                    self.entries(scope, &path, &listing, &context, &mut found);
                }
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(_) => found.push(Item::blocked(path, Obstacle::UnreadableFolder)),
        }
        self.record(found);
    }

    /// The context of a folder's entries, or `None` if they are not part of the project.
    fn enter_folder(&self, path: &str, listing: &Listing, mut context: Context, suspect: bool) -> Option<Context> {
        let base = match path {
            "" => self.lead.clone(),
            _ => format!("{}{path}/", self.lead),
        };
        if listing.has(".git")
            && let Some(checkout) = Checkout::at(&self.observer.root.join(path))
        {
            if checkout.is_linked_worktree() && context.index.is_some() && !path.is_empty() {
                return None;
            }
            context = self.enter_checkout(&checkout, path, &base);
        }
        if context.index.is_none() && !path.is_empty() && listing.is_generated(suspect) {
            return None;
        }
        if listing.has(GIT_IGNORE) && !context.ignored {
            let rules = self.rule_file(&join(path, GIT_IGNORE), Role::Rules);
            match (&context.index, path) {
                (None, "") => context.rules.add_without_index(rules),
                _ => context.rules.add(&base, rules),
            }
        }
        Some(context)
    }

    fn entries<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        folder: &str,
        listing: &Listing,
        context: &Context,
        found: &mut Vec<Item>,
    ) {
        for entry in listing.entries.iter().filter(|entry| entry.name != ".git") {
            let path = join(folder, &entry.name);
            if entry.kind != EntryKind::Folder {
                if listing::is_candidate(&path) && self.admit(&path, false, context).is_some() {
                    found.push(self.file(&path));
                }
            } else if !(context.index.is_none() && listing::is_installed(&entry.name))
                && let Some(admitted) = self.admit(&path, true, context)
            {
                let inner = Context { ignored: admitted == Admitted::OnlyAsTracked, ..context.clone() };
                let suspect = listing.suggests_generated(&entry.name);
                scope.spawn(move |scope| self.folder(scope, path, inner, suspect));
            }
        }
        let misnamed = listing.misnamed.iter().map(|name| join(folder, name));
        found.extend(
            misnamed
                .filter(|path| self.admit(path, false, context).is_some())
                .map(|path| Item::blocked(path, Obstacle::NameNotUtf8)),
        );
    }

    fn admit(&self, path: &str, is_folder: bool, context: &Context) -> Option<Admitted> {
        let git_path = [&self.lead, path].concat();
        if self.own_rules.ignores(path, is_folder) {
            None
        } else if context.ignored || context.rules.ignores(&git_path, is_folder) {
            (context.is_tracked(&git_path)).then_some(Admitted::OnlyAsTracked)
        } else {
            Some(Admitted::Freely)
        }
    }

    fn file(&self, path: &str) -> Item {
        let known = self.known.and_then(|known| known.find(path));
        match known.filter(|item| matches!(item.role, Role::Input(_) | Role::Bystander)) {
            Some(item) if self.observer.is_untouched(item) => item.clone(),
            known => self.observer.file(path, known.is_some()),
        }
    }

    fn git_file(&self, file: &Path) -> Option<Vec<u8>> {
        let path = file.strip_prefix(self.observer.root).unwrap_or(file);
        self.rule_file(&path.to_string_lossy(), Role::GitFile)
    }

    fn rule_file(&self, path: &str, role: Role) -> Option<Vec<u8>> {
        let (item, bytes) = self.observer.rule_file(path, role);
        self.record([item]);
        bytes
    }

    fn record(&self, found: impl IntoIterator<Item = Item>) {
        let mut items = self.items.lock().unwrap_or_else(PoisonError::into_inner);
        items.extend(found);
    }
}

#[derive(PartialEq)]
enum Admitted {
    Freely,
    OnlyAsTracked,
}
