package main

import (
	"spry"
	"spry/examples/internal/try"
)

const smallLength = 1024

func arraySum(c *session) {
	scope, first, second := own(c, spry.NewScope(c.stream)), c.noise(smallLength), c.noise(smallLength)
	a, b := scope.Array(first), scope.Array(second)
	expect(try.Get(spry.Item[float32](a.Add(b).Index(-1))), first[smallLength-1]+second[smallLength-1], 0)
	c.compare(1, contender{"Go", func(calls int) {
		for range calls {
			sum := a.Add(b)
			try.Do(sum.Err())
			sum.Close()
		}
	}})
}

func warmCall(c *session) {
	tenSteps := own(c, spry.Compile(func(x, y spry.Array) spry.Array {
		for range 5 {
			x = x.Multiply(0.5).Add(y)
		}
		return x
	}))
	scope, values := own(c, spry.NewScope(c.stream)), c.noise(smallLength)
	var arrays [4]spry.Array
	for i := range arrays {
		arrays[i] = scope.Array(values)
	}
	expect(try.Get(spry.Item[float32](tenSteps.Call(arrays[0], arrays[1]).Index(0))), values[0]*63/32, 1e-6)
	c.compare(1, contender{"Go", func(calls int) {
		for call := range calls {
			result := tenSteps.Call(arrays[call%len(arrays)], arrays[(call+1)%len(arrays)])
			try.Do(result.Err())
			result.Close()
		}
	}})
}
