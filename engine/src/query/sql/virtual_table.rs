//! Presents any [`Table`] to SQLite, and plans lookups on it.
//!
//! A lookup may return too many rows, never too few: SQLite tests each constraint again, so that
//! comparisons keep its own rules for types.
#![expect(unsafe_code, reason = "rusqlite's traits are unsafe: they need SQLite's header as the first field")]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;

use rusqlite::types::ValueRef;
use rusqlite::vtab::{
    Context, CreateVTab, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor, VTabKind,
};
use rusqlite::{Connection, Result, ffi};
use rustc_hash::{FxHashMap, FxHasher};

use super::Cell;
use crate::project::View;

/// A join on columns that have no index hashes the table once, unless it has more rows than this.
const MAX_HASHED_ROWS: usize = 3_000_000;

pub type Rows<'a, R> = Box<dyn Iterator<Item = R> + 'a>;

pub struct Column {
    pub name: &'static str,
    pub sql_type: &'static str,
    /// How many rows [`Table::lookup`] typically finds for one value, if it can use this column.
    pub matches: Option<u32>,
}

pub trait Table: Send + 'static {
    const NAME: &'static str;
    const COLUMNS: &'static [Column];
    type Row<'a>: Clone + 'a;

    /// An estimate, for planning.
    fn len(view: &View) -> usize;
    fn scan(view: &View) -> Rows<'_, Self::Row<'_>>;
    /// At least the rows whose `column` equals `key`.
    fn lookup<'a>(view: &'a View, _column: &str, _key: &Key) -> Rows<'a, Self::Row<'a>> {
        Self::scan(view)
    }
    fn cell<'a>(row: &'a Self::Row<'_>, column: &str) -> Cell<'a>;
    /// The same for a row however it was found, and for no other row.
    fn rowid(view: &View, row: &Self::Row<'_>) -> i64;
}

/// The value that a column is compared with.
pub struct Key<'a>(ValueRef<'a>);

impl Key<'_> {
    pub fn text(&self) -> Cow<'_, str> {
        match self.0 {
            ValueRef::Text(bytes) => String::from_utf8_lossy(bytes),
            ValueRef::Integer(number) => number.to_string().into(),
            ValueRef::Real(number) => format!("{number:?}").into(),
            ValueRef::Null | ValueRef::Blob(_) => "".into(),
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self.0 {
            ValueRef::Integer(number) => Some(number as f64),
            ValueRef::Real(number) => Some(number),
            _ => self.text().trim().parse().ok(),
        }
    }

    /// Values that SQLite could find equal, such as `30` and `'30'`, hash alike.
    fn hash(&self, hasher: &mut FxHasher) {
        match self.number() {
            Some(number) => (number + 0.0).to_bits().hash(hasher),
            None => self.text().hash(hasher),
        }
    }
}

pub fn create<T: Table>(connection: &Connection, view: &View) -> Result<()> {
    let module = const { &Module::<Virtual<T>>::read_only_module() };
    connection.create_module(T::NAME, module, Some(AssertUnwindSafe(view.clone())))?;
    // The columns are repeated as arguments for the sake of whoever reads `sqlite_schema`.
    connection.execute_batch(&format!("CREATE VIRTUAL TABLE {0} USING {0}({1})", T::NAME, declaration::<T>()))
}

fn declaration<T: Table>() -> String {
    let columns = T::COLUMNS.iter().map(|column| format!("{} {}", column.name, column.sql_type));
    columns.collect::<Vec<_>>().join(", ")
}

#[repr(C)]
struct Virtual<T> {
    header: ffi::sqlite3_vtab,
    view: View,
    table: PhantomData<T>,
}

// SAFETY: the header's pointers belong to SQLite, which uses them only on the connection's thread.
unsafe impl<T: Table> Send for Virtual<T> {}

// SAFETY: the struct is `repr(C)` and starts with the header.
unsafe impl<T: Table> VTab for Virtual<T> {
    type Aux = AssertUnwindSafe<View>;
    type Cursor<'a> = Cursor<'a, T>;

    fn connect(
        _: &mut VTabConnection,
        view: Option<&Self::Aux>,
        _module: &str,
        _database: &str,
        _table: &str,
        _arguments: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let view = view.ok_or(rusqlite::Error::InvalidQuery)?.0.clone();
        let schema = CString::new(format!("CREATE TABLE x({})", declaration::<T>()))?;
        Ok((schema.into(), Self { header: ffi::sqlite3_vtab::default(), view, table: PhantomData }))
    }

    /// The plan is a bit for each column that `filter` is given a value for, in column order.
    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let mut equalities: Vec<(usize, usize)> = Vec::new();
        for (position, constraint) in info.constraints().enumerate() {
            let is_equality = constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ;
            if let Ok(column) = usize::try_from(constraint.column())
                && is_equality
                && constraint.is_usable()
                && info.collation(position)? == "BINARY"
            {
                equalities.push((column, position));
            }
        }
        equalities.sort_unstable();
        equalities.dedup_by_key(|(column, _)| *column);

        let len = T::len(&self.view).max(100) as f64;
        let indexed =
            (equalities.iter()).filter_map(|&equality| Some((T::COLUMNS.get(equality.0)?.matches?, equality))).min();
        let (cost, rows) = match indexed {
            Some((matches, equality)) => {
                equalities = vec![equality];
                (f64::from(matches), f64::from(matches))
            }
            None => {
                let narrowing = 1.0 + equalities.len() as f64;
                (len / narrowing, len / narrowing.powi(2))
            }
        };
        for (argument, (_, position)) in (1..).zip(&equalities) {
            info.constraint_usage(*position).set_argv_index(argument);
        }
        info.set_idx_num(equalities.iter().map(|(column, _)| 1 << column).sum());
        info.set_estimated_cost(cost);
        info.set_estimated_rows(rows as i64);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_, T>> {
        Ok(Cursor {
            header: ffi::sqlite3_vtab_cursor::default(),
            view: &self.view,
            rest: Box::new(std::iter::empty()),
            row: None,
            last_plan: None,
            hashed: None,
        })
    }
}

impl<T: Table> CreateVTab for Virtual<T> {
    const KIND: VTabKind = VTabKind::Default;
}

#[repr(C)]
struct Cursor<'a, T: Table> {
    header: ffi::sqlite3_vtab_cursor,
    view: &'a View,
    rest: Rows<'a, T::Row<'a>>,
    row: Option<T::Row<'a>>,
    last_plan: Option<c_int>,
    /// The rows by the hash of `last_plan`'s columns, made when that plan is used a second time.
    hashed: Option<FxHashMap<u64, Vec<T::Row<'a>>>>,
}

impl<'a, T: Table> Cursor<'a, T> {
    fn hashed_rows(&mut self, columns: &[&Column], keys: &Filters) -> Rows<'a, T::Row<'a>> {
        let hashed = self.hashed.get_or_insert_with(|| {
            let mut hashed: FxHashMap<u64, Vec<_>> = FxHashMap::default();
            for row in T::scan(self.view) {
                let mut hasher = FxHasher::default();
                for column in columns {
                    Key(T::cell(&row, column.name).value()).hash(&mut hasher);
                }
                hashed.entry(hasher.finish()).or_default().push(row);
            }
            hashed
        });
        let mut hasher = FxHasher::default();
        keys.iter().for_each(|key| Key(key).hash(&mut hasher));
        Box::new(hashed.get(&hasher.finish()).cloned().unwrap_or_default().into_iter())
    }
}

// SAFETY: the struct is `repr(C)` and starts with the header.
unsafe impl<T: Table> VTabCursor for Cursor<'_, T> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, keys: &Filters) -> Result<()> {
        let planned = T::COLUMNS.iter().enumerate().filter(|(position, _)| plan & (1 << position) != 0);
        let columns: Vec<&Column> = planned.map(|(_, column)| column).collect();
        let is_repeated = self.last_plan.replace(plan) == Some(plan);
        if !is_repeated {
            self.hashed = None;
        }
        self.rest = match (columns.as_slice(), keys.iter().next()) {
            _ if keys.iter().any(|key| key == ValueRef::Null) => Box::new(std::iter::empty()),
            ([column], Some(key)) if column.matches.is_some() => T::lookup(self.view, column.name, &Key(key)),
            ([_, ..], _) if is_repeated && T::len(self.view) <= MAX_HASHED_ROWS => self.hashed_rows(&columns, keys),
            _ => T::scan(self.view),
        };
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        self.row = self.rest.next();
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row.is_none()
    }

    fn column(&self, context: &mut Context, position: c_int) -> Result<()> {
        match (&self.row, T::COLUMNS.get(position as usize)) {
            (Some(row), Some(column)) => context.set_result(T::cell(row, column.name).value()),
            _ => Ok(()),
        }
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.row.as_ref().map_or(0, |row| T::rowid(self.view, row)))
    }
}
