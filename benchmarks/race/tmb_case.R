# Reads the case that the command line names, and compiles it with TMB (precompiled, with TMBad).
suppressMessages({library(TMB); library(jsonlite); library(Matrix)})
args <- commandArgs(TRUE)
case <- fromJSON(args[1], simplifyMatrix = FALSE, simplifyDataFrame = FALSE)

decode <- function(entry) {
  if (!is.null(entry$i))
    return(sparseMatrix(entry$i, entry$j, x = as.double(entry$x), dims = entry$dim, index1 = FALSE, repr = "T"))
  if (length(entry$dim) > 1) array(as.double(entry$x), entry$dim) else as.double(entry$x)
}
now <- function() as.double(Sys.time())
once <- function(expr) { start <- now(); force(expr); now() - start }

name <- paste0(tools::file_path_sans_ext(basename(case$template)), "_", substr(tools::md5sum(case$template), 1, 8))
dir.create(args[3], showWarnings = FALSE, recursive = TRUE)
setwd(args[3])
build_library <- function(source, name) {
  file.copy(source, paste0(name, ".cpp"), overwrite = TRUE)
  compile(paste0(name, ".cpp"), framework = "TMBad", openmp = FALSE)
}
if (!nzchar(system.file("libs", "libTMB.o", package = "TMB"))) {  # once for each installation; takes minutes
  precompile()
  build_library(case$template, "first")
}
if (!file.exists(paste0(name, ".seconds")))
  cat(once(build_library(case$template, name)), "\n", file = paste0(name, ".seconds"))
dyn.load(dynlib(name))
data <- lapply(case$data, decode)
parameters <- lapply(case$parameters, decode)
build <- function(...) MakeADFun(data, parameters, random = unlist(case$random), DLL = name, silent = TRUE, ...)
