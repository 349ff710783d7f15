//! Named columns of one length, as the libraries read them and as Arrow takes them.

use crate::column::{Cells, Chunks, Column};
use crate::{foreign, lines};
use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::{DataType, Field, Schema};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use tickgate_data::loan::{Lent, Value, Word};

#[pyclass(frozen, from_py_object, module = "tickgate._native")]
#[derive(Clone)]
pub struct Frame {
    #[pyo3(get)]
    pub names: Vec<String>,
    /// One with a single cell gives that to every row.
    pub columns: Vec<Column>,
    pub rows: usize,
}

#[pymethods]
impl Frame {
    #[new]
    fn new(columns: Vec<(String, PyRef<Column>)>, rows: usize) -> PyResult<Self> {
        if let Some((name, column)) = columns.iter().find(|it| ![1, rows].contains(&it.1.len())) {
            let cause = format!("{name} has {} values, and there are {rows} rows", column.len());
            return Err(PyValueError::new_err(cause));
        }
        let (names, columns) = columns.into_iter().map(|(name, it)| (name, it.clone())).unzip();
        Ok(Self { names, columns, rows })
    }

    #[staticmethod]
    fn of_arrow(source: &Bound<PyAny>) -> PyResult<Self> {
        let (whole, chunks) = foreign::import(source)?;
        let DataType::Struct(fields) = whole.data_type() else {
            return Err(PyTypeError::new_err("it is one column, and a table is wanted"));
        };
        let column = |(place, field): (usize, &Arc<Field>)| {
            let chunks = chunks.iter().map(|chunk| chunk.as_struct().column(place).clone());
            (field.name().clone(), Column(Cells::Arrow(Chunks::new(Field::clone(field), chunks))))
        };
        let (names, columns) = fields.iter().enumerate().map(column).unzip();
        Ok(Self { names, columns, rows: chunks.iter().map(|chunk| chunk.len()).sum() })
    }

    fn __len__(&self) -> usize {
        self.rows
    }

    fn column(&self, place: usize) -> Column {
        self.columns[place].clone()
    }

    /// The zone of each column of times that has one.
    #[getter]
    fn zones(&self) -> Vec<Option<&str>> {
        let types = self.columns.iter().map(Column::holds);
        types
            .map(|it| if let DataType::Timestamp(_, zone) = it { zone.as_deref() } else { None })
            .collect()
    }

    fn head(&self, rows: usize) -> Self {
        let rows = rows.min(self.rows);
        let head = |it: &Column| Column(Cells::Arrow(it.head(rows)));
        Self { names: self.names.clone(), columns: self.columns.iter().map(head).collect(), rows }
    }

    /// A batch ends wherever some column's chunk does.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let columns = Vec::from_iter(self.columns.iter().map(|column| column.head(self.rows)));
        let named = |(name, it): (&String, &Chunks)| it.field.clone().with_name(name);
        let schema =
            Arc::new(Schema::new(Vec::from_iter(self.names.iter().zip(&columns).map(named))));
        let firsts = columns.iter().flat_map(|it| it.arrays.iter().map(|(first, _)| *first));
        let cuts = Vec::from_iter(BTreeSet::from_iter(firsts.chain([self.rows])));
        let batch = |cut: &[usize]| {
            let parts = columns.iter().flat_map(|column| column.parts(cut[0]..cut[1]));
            let arrays = parts.map(|(chunk, rows)| chunk.slice(rows.start, rows.len()));
            RecordBatch::try_new(schema.clone(), arrays.collect())
        };
        let batches = Vec::from_iter(cuts.windows(2).map(batch));
        foreign::export(py, RecordBatchIterator::new(batches, schema))
    }

    fn lines(&self) -> PyResult<Vec<Vec<u8>>> {
        (0..self.rows).map(|row| lines::spell_row(self, row)).collect()
    }
}

impl Lent for Frame {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn row_count(&self) -> usize {
        self.rows
    }

    fn read(&self, column: usize, rows: Range<usize>, take: &mut dyn FnMut(Value<'_>)) {
        match &self.columns[column] {
            column if column.len() == self.rows => column.read(rows, take),
            one => one.read(0..1, &mut |value| rows.clone().for_each(|_| take(value))),
        }
    }

    fn floats(&self, column: usize, rows: Range<usize>) -> Option<&[f64]> {
        let column = Some(&self.columns[column]).filter(|column| column.len() == self.rows)?;
        column.floats(rows).map(|(floats, rows)| &floats[rows])
    }

    fn words(&self, column: usize, rows: Range<usize>, into: &mut Vec<Word>) {
        match &self.columns[column] {
            column if column.len() == self.rows => column.words(rows, into),
            one => one.read(0..1, &mut |it| into.resize(into.len() + rows.len(), Word::of(it))),
        }
    }
}
