// What the catalogue's files have in common.

// The wording for a language. One that is not known gets that of C.
string by_language(string language, string for_c, string for_cxx, string for_fortran) =
    DEFAULT(language == "fortran" ? for_fortran : language == "c++" ? for_cxx : for_c, for_c);

string omp_directive(string language, string words) =
    by_language(language, "#pragma omp {words}", "#pragma omp {words}", "!$omp {words}");

// OpenMP's word for a loop.
string omp_loop(string language) = by_language(language, "for", "for", "do");

string place_text(Place p) = MEASURED(p.line) ? "{p.file}:{p.line}" : p.function;

// Such as " at solver.c:12"; nothing for a place that is not known.
string at_place(Place p) = MEASURED(place_text(p)) ? " at {place_text(p)}" : "";
