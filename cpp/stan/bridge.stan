// One Stan program for every template. Its only density is the external one: there is nothing to fall back on.
functions {
  real template_log_density(vector point, array[] int library, array[] int handover);
}
data {
  int<lower=1> size;
  // Two paths, as bytes, since Stan has no strings.
  int library_length;
  array[library_length] int library;
  int handover_length;
  array[handover_length] int handover;
}
parameters {
  vector[size] point;
}
model {
  target += template_log_density(point, library, handover);
}
