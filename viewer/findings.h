/* Findings for people and for scripts. */
#pragma once

#include <json.h>

#include "analysis/asl/findings.h"

void findings_render_text(GString *out, const struct findings *findings);
void findings_render_json(GString *out, const struct findings *findings);

/* The keys of that document, for one that has more. */
void findings_put_json(json_object *root, const struct findings *findings);

/* One finding, after `lead`. */
void finding_render_text(GString *out, const char *lead, const struct findings *findings,
			 const struct finding *finding);

/* The data model's attributes, as a Markdown table. */
void findings_render_model(GString *out);
