// Package corpus finds the embeddings that are nearest to queries. The twin of this file in NumPy is
// benches/twins/search.py.
package corpus

import "spry"

// Unit scales each row to length 1.
var Unit = spry.Compile(func(vectors spry.Array) spry.Array {
	return vectors.Divide(vectors.VectorNorm(spry.Axis(-1), spry.KeepDims()).Maximum(1e-30))
})

// nearest gives each query's k best cosines, and their rows among embeddings of length 1.
func nearest(queries, embeddings spry.Array, k int) (scores, rows spry.Array) {
	return Unit.Call(queries).MatMul(queries.Scope().View(embeddings).MatrixTranspose()).TopK(k)
}
