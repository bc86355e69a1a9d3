// spry::Array, the stream that its operations go to, and arrays from host data. Include <spry_array.hpp>.
#ifndef SPRY_ARRAY_CLASS_HPP
#define SPRY_ARRAY_CLASS_HPP

#include "../spry_array.h"
#include "parameters.hpp"

#include <ostream>
#include <tuple>

namespace spry {

// While this lives, the thread's array operations go to a stream or a recorder, which must outlive it.
class UseStream {
public:
  explicit UseStream(const Stream &stream) noexcept : UseStream(stream.get()) {}
  explicit UseStream(Stream &&) = delete;
  explicit UseStream(spry_stream raw) noexcept : borrowed_(raw), outer_(std::exchange(innermost(), &borrowed_)) {}
  UseStream(const UseStream &) = delete;
  UseStream &operator=(const UseStream &) = delete;
  ~UseStream() {
    innermost() = outer_;
    borrowed_.release();
  }

private:
  friend const Stream &current_stream();
  static const Stream *&innermost() noexcept {
    static thread_local const Stream *stream = nullptr;
    return stream;
  }
  Stream borrowed_;
  const Stream *outer_;
};

// The stream of the thread's innermost UseStream or function body, or else one that the process has on the default
// device. That one is never freed, so that arrays can be used while the program exits.
inline const Stream &current_stream() {
  if (const Stream *chosen = UseStream::innermost()) return *chosen;
  static const Stream *const shared = new Stream();
  return *shared;
}

class Elements;

// An array or a scalar, which it borrows.
struct Operand {
  Operand(const Array &array) noexcept;
  template <class T, class = std::enable_if_t<detail::dtype_or_zero<T>() != 0>>
  Operand(const T &scalar) noexcept : raw(to_arg(scalar)) {}
  Operand(std::nullopt_t) noexcept : raw(spry_arg_none()) {}
  spry_arg raw;
};

// A copy is another name for the same elements, as in Python; spry::copy makes new ones. Like a pointer, a const Array
// may still be written through.
class Array {
public:
  Array() noexcept = default;
  Array(const Array &) = default;
  Array(Array &&) noexcept = default;
  // Each of these takes over a handle.
  Array(Buffer &&owned) : buffer_(std::make_shared<Buffer>(std::move(owned))) {}
  explicit Array(spry_buffer raw) : Array(Buffer(raw)) {}

  // Assigning to a name rebinds it. Assigning to a view that has no name, as in x(0, slice()) = 1, writes its elements.
  Array &operator=(const Array &) & = default;
  Array &operator=(Array &&) & noexcept = default;
  void operator=(Operand value) const && { std::move(*this).as_target().write(value); }
  void operator=(const Array &value) const && { std::move(*this).as_target().write(value); }

  spry_buffer get() const noexcept { return buffer_ ? buffer_->get() : spry_buffer{}; }
  // This is the array for the calls of spry.hpp, such as to_dlpack.
  const Buffer &buffer() const noexcept {
    static const Buffer no_buffer;
    return buffer_ ? *buffer_ : no_buffer;
  }

  spry_dtype dtype() const { return buffer().dtype(); }
  std::string device() const { return buffer().device(); }
  int64_t ndim() const { return static_cast<int64_t>(buffer().rank()); }
  int64_t size() const { return static_cast<int64_t>(buffer().size()); }
  std::vector<int64_t> shape() const { return buffer().shape(); }
  // The length of one axis. A negative one counts from the end.
  int64_t shape(int64_t axis) const {
    const spry_buffer_info info = buffer().info();
    const auto rank = static_cast<int64_t>(info.rank);
    if (axis >= -rank && axis < rank) return info.shape[axis < 0 ? axis + rank : axis];
    throw Error(SPRY_ERROR_ARGUMENT,
                "axis " + std::to_string(axis) + " is out of range for rank " + std::to_string(rank));
  }

  // x(1, slice(2, 5), newaxis) is NumPy's x[1, 2:5, None]. With an array in the key it is a copy, not a view.
  template <class... Key> Array operator()(const Key &...key) const {
    const std::array<spry_index, sizeof...(key)> entries{{Index(key).raw...}};
    Array indexed = derive(spry_array_index, entries.data(), entries.size());
    for (const spry_index &entry : entries) indexed.is_gathered_ |= entry.kind == SPRY_INDEX_ARRAY;
    return indexed;
  }
  Array operator[](Index entry) const { return (*this)(entry); }
  // x.at(mask) = 0 and x.at(rows, slice()) += y write through any key.
  template <class... Key> Elements at(const Key &...key) const;
  // This is the array, unless it has no name and is the copy that a key with arrays gave, where a write would be lost.
  const Array &as_target() const && {
    if (!is_gathered_) return *this;
    throw Error(SPRY_ERROR_ARGUMENT, "a key with an array gives a copy; write through x.at(key)");
  }

  // These wait, and convert the elements as astype does.
  template <class T> std::vector<T> to_vector() const {
    return as<T>().buffer().template to_vector<T>(current_stream());
  }
  template <class T> T item() const {
    if (size() == 1) return as<T>().buffer().template item<T>(current_stream());
    throw Error(SPRY_ERROR_ARGUMENT, "the array has " + std::to_string(size()) + " elements; expected one");
  }
  explicit operator bool() const { return item<bool>(); }

private:
  template <class Function, class... Args> Array derive(Function function, Args... args) const {
    return Array(detail::fetch<spry_buffer>(function, current_stream().get(), get(), args...));
  }
  template <class T> Array as() const { return derive(spry_array_astype, dtype_of<T>, false); }
  void write(Operand value) const { check(spry_array_assign(current_stream().get(), get(), value.raw)); }

  std::shared_ptr<const Buffer> buffer_;
  bool is_gathered_ = false;
};

// What Array::at gives. It borrows the key's arrays, so it is used in the statement that makes it. Every value counts
// in +=, even where an index repeats, as in np.add.at.
class Elements {
public:
  void operator=(Operand value) const && { write(value, "assign"); }
  void operator+=(Operand value) const && { write(value, "add"); }

private:
  friend class Array;
  Elements(spry_buffer array, std::vector<spry_index> key) : array_(array), key_(std::move(key)) {}
  void write(Operand value, const char *operation) const {
    check(spry_array_scatter(current_stream().get(), array_, key_.data(), key_.size(), value.raw, operation, nullptr));
  }
  spry_buffer array_;
  std::vector<spry_index> key_;
};

template <class... Key> Elements Array::at(const Key &...key) const { return Elements(get(), {Index(key).raw...}); }
inline Index::Index(const Array &array) noexcept : raw(spry_index_array(array.get())) {}

// An array is an argument to kernels and programs, as a Buffer is.
inline spry_arg to_arg(const Array &array) noexcept { return spry_arg_buffer(array.get()); }
inline Operand::Operand(const Array &array) noexcept : raw(to_arg(array)) {}

// The elements as NumPy prints them. These wait.
inline std::string to_string(const Array &x) {
  return detail::fetch_text(spry_buffer_format, current_stream().get(), x.get());
}
inline std::ostream &operator<<(std::ostream &out, const Array &x) { return out << to_string(x); }

namespace detail {

// These four call an operation on the current stream.
template <class Function, class... Args> void perform(Function function, Args... args) {
  check(function(current_stream().get(), args...));
}
template <class Function, class... Args> Array one(Function function, Args... args) {
  return Array(fetch<spry_buffer>(function, current_stream().get(), args...));
}
template <size_t count, class Function, class... Args> std::array<Array, count> named(Function function, Args... args) {
  std::array<spry_buffer, count> made{};
  std::apply([&](auto &...out) { perform(function, args..., &out...); }, made);
  return std::apply([](auto... handle) { return std::array<Array, count>{{Array(handle)...}}; }, made);
}
template <class Function, class... Args> std::vector<Array> several(Function function, Args... args) {
  std::vector<spry_buffer> made(SPRY_MAX_RESULTS);
  size_t given = 0;
  spry_error *error = function(current_stream().get(), args..., made.data(), made.size(), &given);
  // Only an operation that makes views has more results, so calling it again repeats no work.
  if (error && given > made.size()) {
    spry_error_free(error);
    made.resize(given);
    error = function(current_stream().get(), args..., made.data(), made.size(), &given);
  }
  check(error);
  made.resize(given);
  return std::vector<Array>(made.begin(), made.end());
}

inline std::vector<spry_buffer> handles(const std::vector<Array> &arrays) {
  std::vector<spry_buffer> all;
  for (const Array &array : arrays) all.push_back(array.get());
  return all;
}

template <class T> using if_element = std::enable_if_t<dtype_or_zero<std::remove_const_t<T>>() != 0>;

} // namespace detail

// The dtype that arrays of these dtypes promote to together.
inline spry_dtype result_type(List<spry_dtype> dtypes) {
  return detail::fetch<spry_dtype>(spry_result_type, dtypes.data, dtypes.size, nullptr, size_t{0});
}

// Copies a contiguous container, in C order. The dtype is that of its elements.
template <class Range, class = detail::if_element<detail::element_of<const Range>>>
Array asarray(const Range &values, const Lengths &shape) {
  const Array flat = Buffer::from_host(current_stream(), values);
  return detail::one(spry_array_reshape, flat.get(), shape.data(), shape.size(), SPRY_UNSET);
}
template <class Range, class = detail::if_element<detail::element_of<const Range>>> Array asarray(const Range &values) {
  return Buffer::from_host(current_stream(), values);
}
template <class T, class = detail::if_element<T>> Array asarray(std::initializer_list<T> values) {
  return Buffer::from_host(current_stream(), values);
}
template <class T, class = detail::if_element<T>> Array asarray(std::initializer_list<std::initializer_list<T>> rows) {
  const size_t columns = rows.size() ? rows.begin()->size() : 0;
  std::string bytes;
  for (const auto &row : rows) {
    if (row.size() != columns) throw Error(SPRY_ERROR_ARGUMENT, "asarray: the rows differ in length");
    bytes.append(reinterpret_cast<const char *>(row.begin()), columns * sizeof(T));
  }
  const std::array<int64_t, 2> shape{{static_cast<int64_t>(rows.size()), static_cast<int64_t>(columns)}};
  return Buffer::from_bytes(current_stream(), dtype_of<T>, shape, bytes.data(), bytes.size());
}
// Makes an array of rank 0, in the scalar's own dtype.
template <class T, class = detail::if_element<T>, class = void> Array asarray(T scalar) {
  return detail::one(spry_array_full, nullptr, size_t{0}, to_arg(scalar), dtype_of<T>);
}
// Views a buffer, which the caller keeps.
inline Array asarray(const Buffer &buffer) { return detail::one(spry_array_index, buffer.get(), nullptr, size_t{0}); }

} // namespace spry

#endif
