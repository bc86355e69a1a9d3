module spry

go 1.24
