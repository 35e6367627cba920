# Writes the files in this folder.
library(Matrix)
general <- matrix(c(1, 0, 2, 0, 3, 0), 2)
symmetric <- matrix(c(4, 1, 0, 1, 5, 2, 0, 2, 6), 3)
unit <- matrix(c(1, 0, 0, 7, 1, 0, 0, 8, 1), 3)
sparse <- function(x) as(x, "CsparseMatrix")
matrices <- list(
  general = list(sparse(general), as(general, "TsparseMatrix"), as(general, "RsparseMatrix"), as(general, "unpackedMatrix"),
                 new("dgTMatrix", i = c(0L, 0L, 0L, 0L), j = c(0L, 1L, 2L, 2L), x = c(1, 2, 1, 2), Dim = 2:3)),
  symmetric = list(sparse(symmetric), t(sparse(symmetric)), as(symmetric, "TsparseMatrix"), as(symmetric, "dpoMatrix"),
                   pack(symmetric), t(pack(symmetric))),
  unit = list(sparse(unit), diagN2U(sparse(unit)), as(unit, "unpackedMatrix"), pack(unit)),
  pattern = list(as(sparse(symmetric), "nMatrix"), sparse(symmetric) > 0),
  identity = list(Diagonal(3), Diagonal(x = c(1, 1, 1))),
  stored_zero = sparseMatrix(1:2, 1:2, x = c(0, 1)))
data <- list(
  y = c(a = 1.5, b = NA, c = -2, d = 0.5), count = c(3L, NA, 1L), flag = c(TRUE, FALSE, NA), down = 5:1, n = 2L,
  group = factor(c("b", "a", "b", "b"), levels = c("b", "unused", "a")),
  X = matrix(1:6, 2, dimnames = list(c("r", "s"), NULL)), A = array(1:12 / 2, c(2, 3, 2), list(NULL, 1:3, c("u", "v"))),
  Q = sparse(symmetric), family = "Poisson \u00e9", empty = numeric(0),
  parts = list(frame = data.frame(x = c(0.5, 1), f = factor(c("z", "y")), note = c("p", NA)), blocks = list(diag(2), general)))
parameters <- list(mu = 0, B = matrix(1:4, 2))
map <- list(B = factor(c(2, NA, 1, 2)))
odd <- list(1, a = 2, a = 3, nothing = NULL, f = y ~ x, g = sum, latin = iconv("\u00e9", "UTF-8", "latin1"), texts = c("p", NA))
save(data, parameters, map, matrices, odd, file = "workspace.RData", compress = "xz")
save(data, file = "data.rda", version = 2)
saveRDS(data, "data.rds", compress = "bzip2")
saveRDS(as.raw(1:3), "raw.rds")

# As docs/from-tmb.md has it.
data <- list(y = as.numeric(Nile) / 100)
parameters <- list(log_sd = c(0, 0), u = rep(0, 100))
save(data, parameters, file = "inputs.RData")
