module ferrocast

go 1.22
