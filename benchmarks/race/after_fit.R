# Runs TMB's tools on one fitted case, and writes their values and CPU times.
# Usage: Rscript after_fit.R case.json result.json build_dir
source(file.path(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "tmb_case.R"))

values <- seconds <- list()
# The least of a few runs, as long as they are short.
run <- function(tool, f) {
  times <- c()
  while (length(times) < 5 && sum(times) < 2) {
    start <- proc.time()
    result <- suppressWarnings(f())
    times <- c(times, sum((proc.time() - start)[1:2]))
  }
  seconds[[tool]] <<- min(times)
  result
}
optimise <- function(obj) nlminb(obj$par, obj$fn, obj$gr, control = list(iter.max = 1000, eval.max = 2000))$par
polish <- function(obj, par) {
  for (step in 1:2) par <- par - solve(optimHess(par, obj$fn, obj$gr), as.double(obj$gr(par)))
  obj$env$value.best <- Inf
  obj$fn(par)
  par
}

obj <- build()
par <- polish(obj, optimise(obj))
hessian <- optimHess(par, obj$fn, obj$gr)
lean <- function(...) sdreport(obj, par, hessian, skip.delta.method = TRUE, ...)

interval <- function(...) confint(tmbprofile(obj, trace = FALSE, ...))
values$profile <- run("profile", function() interval(length(par)))
values$combination <- run("combination", function() interval(lincomb = replace(0 * par, 1:2, c(1, -1))))
values$bias <- run("bias", function() lean(bias.correct = TRUE))$unbiased$value
precision <- run("precision", function() lean(getJointPrecision = TRUE))$jointPrecision
values$precision <- as.double(precision %*% cos(outer(seq_len(nrow(precision)), 1:3)))
values$covariance <- sdreport(obj, par, hessian)$cov

profiled <- run("profiled", function() {
  inner <- build(profile = "beta")
  found <- optimise(inner)
  list(obj = inner, par = found, sd = sdreport(inner))
})
found <- polish(profiled$obj, profiled$par)
report <- sdreport(profiled$obj, found)
beta <- names(report$par.random) == "beta"
values$profiled <- c(profiled$obj$fn(found), found, report$par.random[beta], sqrt(diag(report$cov.fixed)),
                     sqrt(report$diag.cov.random[beta]))

for (method in case$methods) {
  options <- list(obj, "y", "keep", method = method, discrete = case$discrete, trace = FALSE)
  if (!is.null(case$lowest) && method == "oneStepGeneric") options$range <- c(case$lowest, Inf)
  table <- run(method, function() do.call(oneStepPredict, options))
  # The default spline is timed, but it cuts off the lower tail near a limit. Values come from the slower ways.
  if (!is.null(options$range)) {
    exact <- if (case$discrete) list(discreteSupport = 0:(4 * max(data$y))) else list(splineApprox = FALSE)
    table <- suppressWarnings(do.call(oneStepPredict, c(options, exact, list(subset = 1:20))))
  }
  values[[method]] <- if (case$discrete) c(table$Fx, table$px) else table$residual
}

# The faster of TMB's two ways. The same seed then gives the data sets that it used.
count <- 40
summary <- summary(run("consistency", function() {
  set.seed(1)
  checkConsistency(obj, par, n = count, observation.name = "y")
}))
values$consistency <- with(summary, c(marginal$p.value, marginal$bias, joint$p.value, joint$bias))
set.seed(1)
simulations <- replicate(count, obj$simulate(obj$env$last.par.best), simplify = FALSE)
for (entry in c("y", case$random)) values[[paste0("simulated_", entry)]] <- sapply(simulations, `[[`, entry)

write_json(list(seconds = seconds, values = lapply(values, as.double)), args[2], digits = NA)
