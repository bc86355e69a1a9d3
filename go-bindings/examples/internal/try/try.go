// Package try keeps the examples short: a failed call unwinds to the nearest Catch, which makes it an error again.
package try

type failure struct{ error }

// Do unwinds if err is not nil.
func Do(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Get returns value, or unwinds if err is not nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// Catch, when deferred, stores what Do or Get unwound with. Other panics go on.
func Catch(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case failure:
		*err = recovered.error
	default:
		panic(recovered)
	}
}
