module spry/examples

go 1.24

require spry v0.0.0

replace spry => ../
