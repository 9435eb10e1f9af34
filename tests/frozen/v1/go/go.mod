module program

go 1.22

require ferrocast v0.0.0

replace ferrocast => ../../../../bindings/go
