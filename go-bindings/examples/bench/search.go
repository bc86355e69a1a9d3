package main

import (
	"context"

	"spry"
	"spry/examples/internal/corpus"
	"spry/examples/internal/try"
)

// search asks for some of the embeddings themselves, so that each query's best row is known.
func search(c *session) {
	const count, width, batch, k = 100_000, 384, 32, 10
	embeddings := own(c, spry.NewScope(c.stream)).RandomState(1).RandomNormal([]int{count, width}, spry.WithDType(spry.F32))
	known := own(c, try.Get(corpus.New(embeddings, 1)))
	queries := try.Get(spry.ToSlice[float32](embeddings.Index(spry.Stride(0, batch*999, 999))))
	ask := func() ([]float32, []int64) {
		scores, rows, err := known.Search(context.Background(), queries, k)
		try.Do(err)
		return scores, rows
	}
	scores, rows := ask()
	for query := range batch {
		expect(scores[query*k], 1, 1e-5)
		expect(float32(rows[query*k]), float32(query*999), 0)
	}
	c.compare(1, contender{"Go", func(calls int) {
		for range calls {
			ask()
		}
	}})
}
