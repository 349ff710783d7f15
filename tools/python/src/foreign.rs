//! Memory that crosses the border without a copy: Arrow's capsules, and numpy's arrays.

#![allow(unsafe_code)]

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, ArrayRef, RecordBatchReader, make_array};
use arrow_buffer::Buffer;
use arrow_schema::{ArrowError, Field};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::CStr;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

const STREAM: &CStr = c"arrow_array_stream";

/// The type and the chunks of whatever speaks Arrow's PyCapsule interface. A table's are structs.
pub fn import(source: &Bound<PyAny>) -> PyResult<(Field, Vec<ArrayRef>)> {
    if !source.hasattr("__arrow_c_stream__")? {
        let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
            source.call_method0("__arrow_c_array__")?.extract()?;
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
        let array = array.pointer_checked(Some(c"arrow_array"))?.cast();
        // SAFETY: by the interface, capsules of these names hold a schema and an array of its type.
        // Both capsules outlive the block, and the array is moved out as the interface says.
        let (field, data) = unsafe {
            let schema = schema.as_ref();
            (Field::try_from(schema), from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema))
        };
        return Ok((field.map_err(unreadable)?, vec![make_array(data.map_err(unreadable)?)]));
    }
    let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(STREAM))?.cast();
    // SAFETY: by the interface, a capsule of this name holds a stream, which its taker moves out.
    let mut reader = unsafe { ArrayStreamReader::from_raw(stream.as_ptr()) }.map_err(unreadable)?;
    let mut chunks = Vec::new();
    // The producer may be a long query, or may need the interpreter on a thread of its own.
    while let Some(chunk) = source.py().detach(|| reader.next()) {
        source.py().check_signals()?;
        chunks.push(chunk.map_err(unreadable)?);
    }
    Ok((Field::clone(reader.field()), chunks))
}

fn unreadable(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("the Arrow data cannot be read: {error}"))
}

pub fn export(
    py: Python<'_>,
    batches: impl RecordBatchReader + Send + 'static,
) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
}

/// The bytes of a numpy array that is contiguous and aligned.
pub fn borrow(array: &Bound<PyAny>) -> PyResult<Buffer> {
    let view = PyUntypedBuffer::get(array)?;
    let start = NonNull::new(view.buf_ptr().cast::<u8>()).filter(|_| view.is_c_contiguous());
    let start = start.ok_or_else(|| PyValueError::new_err("the array is not contiguous"))?;
    let owner = Arc::new(AssertUnwindSafe(array.clone().unbind()));
    // SAFETY: numpy neither frees nor moves the bytes of an array that `owner` refers to. As with
    // numpy's own functions, a caller must not write to an array while a call reads it.
    Ok(unsafe { Buffer::from_custom_allocation(start, view.len_bytes(), owner) })
}
