# Everyday uses of LAPACK from R. Prints each result on a line, free of arbitrary signs.
show <- function(name, x) cat(name, format(c(Re(x), Im(x)), digits = 17), "\n")
set.seed(1)
gaussian <- function(m, n) matrix(rnorm(m * n), m, n)
x <- gaussian(300, 120)
y <- gaussian(300, 3)
z <- matrix(complex(real = rnorm(1200), imaginary = rnorm(1200)), 40, 30)

factors <- qr(x, LAPACK = TRUE)
show("coefficients", qr.coef(factors, y))
show("q", abs(qr.Q(factors)[1:5, ]))
y[7, 2] <- NaN
show("coefficients_beside_nan", qr.coef(factors, y))
show("rotated_beside_nan", abs(qr.qty(factors, y)[, c(1, 3)]))
show("complex_coefficients", qr.coef(qr(z), z[, 1:2] + 1))

parts <- svd(x)
show("singular_values", parts$d)
show("singular_vectors", abs(parts$u[1:5, ]))
show("complex_singular_values", svd(z)$d)
show("components", prcomp(x)$sdev)

hermitian <- eigen(Conj(t(z)) %*% z)
show("hermitian_values", hermitian$values)
show("hermitian_vectors", Mod(hermitian$vectors))
show("general_vectors", Mod(eigen(x[1:20, 1:20])$vectors))
show("forked", unlist(parallel::mclapply(1:2, function(k) svd(k * x)$d, mc.cores = 2)))

invisible(reg.finalizer(globalenv(), function(e) show("at_exit", svd(x)$d), onexit = TRUE))
