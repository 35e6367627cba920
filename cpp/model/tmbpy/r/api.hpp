// A stand-in for the part of R's C interface that templates use. What it allocates lasts until the run ends.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>
#include <iostream>
#include <limits>

#include "abi/model.hpp"

using SEXP = tmbpy::abi::Object*;
using R_xlen_t = std::ptrdiff_t;
using R_len_t = int;
using SEXPTYPE = unsigned;
using RObjectTester = bool (*)(SEXP);
using Rboolean = bool;

#define TRUE true
#define FALSE false
#define R_NilValue SEXP()
#define PROTECT(object) (object)
#define UNPROTECT(count) ((void)(count))
#define ISNA(x) R_IsNA(x)
#define ISNAN(x) std::isnan(x)
#define R_FINITE(x) R_finite(x)
#define NA_REAL R_NaReal
#define NA_INTEGER R_NaInt
#define NA_LOGICAL R_NaInt

enum : SEXPTYPE { NILSXP = 0, LGLSXP = 10, INTSXP = 13, REALSXP = 14, STRSXP = 16, VECSXP = 19, S4SXP = 25 };

inline constexpr double R_PosInf = INFINITY, R_NegInf = -R_PosInf, R_NaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double R_NaReal = __builtin_nan("1954");
inline constexpr int R_NaInt = std::numeric_limits<int>::min();

inline bool R_finite(double x) { return std::isfinite(x); }
inline bool R_IsNA(double x) {
  std::uint64_t bits;
  std::memcpy(&bits, &x, sizeof x);
  return std::isnan(x) && static_cast<std::uint32_t>(bits) == 1954;
}
inline bool R_IsNaN(double x) { return std::isnan(x) && !R_IsNA(x); }

// These format as printf does. An error ends the run.
extern "C" {
[[noreturn]] void Rf_error(const char* format, ...);
void Rf_warning(const char* format, ...);
void Rprintf(const char* format, ...);
void REprintf(const char* format, ...);
}
inline std::ostream &Rcout = std::cout, &Rcerr = std::cerr;

template <class... Values>
[[noreturn]] void error(const char* format, Values... values) {
  Rf_error(format, values...);
}

template <class... Values>
void warning(const char* format, Values... values) {
  Rf_warning(format, values...);
}

int LENGTH(SEXP x);
SEXPTYPE TYPEOF(SEXP x);
double* REAL(SEXP x);
int* INTEGER(SEXP x);
SEXP VECTOR_ELT(SEXP list, R_xlen_t position);
SEXP SET_VECTOR_ELT(SEXP list, R_xlen_t position, SEXP item);
const char* CHAR(SEXP text);
inline SEXP STRING_ELT(SEXP texts, R_xlen_t position) { return VECTOR_ELT(texts, position); }
inline SEXP SET_STRING_ELT(SEXP texts, R_xlen_t position, SEXP text) { return SET_VECTOR_ELT(texts, position, text); }
inline int* LOGICAL(SEXP x) { return INTEGER(x); }
inline R_xlen_t XLENGTH(SEXP x) { return LENGTH(x); }

// A symbol is its text.
extern const SEXP R_NamesSymbol, R_DimSymbol, R_LevelsSymbol;
SEXP Rf_mkChar(const char* text);
SEXP Rf_getAttrib(SEXP x, SEXP symbol);
SEXP Rf_setAttrib(SEXP x, SEXP symbol, SEXP value);
SEXP Rf_allocVector(SEXPTYPE type, R_xlen_t length);
SEXP Rf_allocMatrix(SEXPTYPE type, int rows, int cols);
SEXP Rf_ScalarReal(double value);
// The one environment is that of the reports.
void Rf_defineVar(SEXP symbol, SEXP value, SEXP environment);
int Rf_nrows(SEXP x);
int Rf_ncols(SEXP x);

inline SEXP Rf_install(const char* name) { return Rf_mkChar(name); }
inline SEXP Rf_mkString(const char* text) { return Rf_mkChar(text); }
inline SEXP Rf_ScalarInteger(int value) { return Rf_ScalarReal(value); }
inline SEXP Rf_ScalarLogical(int value) { return Rf_ScalarReal(value); }
inline int Rf_length(SEXP x) { return LENGTH(x); }
inline double Rf_asReal(SEXP x) { return LENGTH(x) > 0 ? *REAL(x) : R_NaReal; }
inline int Rf_asInteger(SEXP x) { return LENGTH(x) > 0 ? *INTEGER(x) : R_NaInt; }
inline int Rf_asLogical(SEXP x) { return Rf_asInteger(x); }

// As in TMB, all numbers in the data are doubles.
inline bool Rf_isNull(SEXP x) { return !x; }
inline bool Rf_isNumeric(SEXP x) { return x && !x->unreadable; }
inline bool Rf_isReal(SEXP x) { return Rf_isNumeric(x); }
inline bool Rf_isInteger(SEXP) { return false; }
inline bool Rf_isLogical(SEXP) { return false; }
inline bool Rf_isFactor(SEXP) { return false; }
inline bool Rf_isArray(SEXP x) { return Rf_isNumeric(x) && x->array.rank >= 2; }
inline bool Rf_isMatrix(SEXP x) { return Rf_isNumeric(x) && x->array.rank == 2; }
inline bool Rf_isNewList(SEXP x) { return !x || x->is_list; }
inline bool Rf_isString(SEXP x) { return TYPEOF(x) == STRSXP; }
inline bool Rf_isVector(SEXP x) { return x && !x->column_starts; }
inline bool Rf_isS4(SEXP x) { return x && x->column_starts; }
inline bool isNumericScalar(SEXP x) { return Rf_isNumeric(x) && LENGTH(x) == 1; }
inline bool isValidSparseMatrix(SEXP x) { return Rf_isS4(x); }

// Null if there is none, which is an error if `is_expected` is given.
SEXP getListElement(SEXP list, const char* name, RObjectTester is_expected = nullptr);
int getListInteger(SEXP list, const char* name, int otherwise = 0);
void RObjectTestExpectedType(SEXP x, RObjectTester is_expected, const char* name);

// R also has these without their prefix. They are templates, so that a template's own of the same names win.
// clang-format off
#define TMBPY_R_NAMES(X) \
  X(mkChar) X(mkString) X(install) X(getAttrib) X(setAttrib) X(allocVector) X(allocMatrix) X(ScalarReal) \
  X(ScalarInteger) X(ScalarLogical) X(defineVar) X(nrows) X(ncols) X(length) X(asReal) X(asInteger) \
  X(asLogical) X(isNull) X(isNumeric) X(isReal) X(isInteger) X(isArray) X(isMatrix) X(isNewList) \
  X(isString)
// clang-format on
#define TMBPY_UNPREFIXED(name)                                             \
  template <class... Arguments>                                            \
  auto name(Arguments... arguments) -> decltype(Rf_##name(arguments...)) { \
    return Rf_##name(arguments...);                                        \
  }
#ifndef R_NO_REMAP
namespace tmbpy::model::unprefixed {
TMBPY_R_NAMES(TMBPY_UNPREFIXED)
}
using namespace tmbpy::model::unprefixed;
#endif
#undef TMBPY_R_NAMES
#undef TMBPY_UNPREFIXED

// Nothing registers routines or keeps a generator's state here, but packages' templates make these calls.
struct DllInfo;
using DL_FUNC = void* (*)();
struct R_CallMethodDef {
  const char* name;
  DL_FUNC fun;
  int numArgs;
};
inline int R_registerRoutines(DllInfo*, const void*, const R_CallMethodDef*, const void*, const void*) { return 1; }
inline bool R_useDynamicSymbols(DllInfo*, bool) { return false; }
inline bool R_forceSymbols(DllInfo*, bool) { return false; }
inline void R_RegisterCCallable(const char*, const char*, DL_FUNC) {}
inline DL_FUNC R_GetCCallable(const char* package, const char* name) {
  Rf_error("tmbpy does not support R_GetCCallable, which asks for %s from the R package %s", name, package);
}
inline void GetRNGstate() {}
inline void PutRNGstate() {}
inline void R_CheckUserInterrupt() {}
inline void R_FlushConsole() {}
