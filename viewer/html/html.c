/* The report as one web page that needs no other file. */
#include "viewer/html/data.h"
#include "viewer/page/embedded.h"

/* The form in which a content security policy names the one style or script that it allows. */
static char *hash_of(const void *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[256 / 8];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* Only a "<" can end a script element or start a comment in it, and JSON has it only in strings. */
static void append_inert(GString *out, const char *json)
{
	for (; *json; json++) {
		if (*json == '<')
			g_string_append(out, "\\u003c");
		else
			g_string_append_c(out, *json);
	}
}

static void render(GString *out, const struct answer *answer, const struct view_options *options)
{
	g_autoptr(GPtrArray) variables = answer_list_variables_with_unknown(answer);
	struct answer with_unknown = *answer;

	with_unknown.variables = variables;

	g_autofree char *data = html_data(&with_unknown, options);
	g_autofree char *script =
		g_strdup_printf("\"use strict\";\n/* D3 is under this licence:\n\n%s*/\n%s",
				d3_licence, page_script);
	g_autofree char *style_hash = hash_of(page_style), *script_hash = hash_of(script);

	g_string_append_printf(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'sha256-%s'; script-src 'sha256-%s'; base-uri 'none'; "
		"form-action 'none'; require-trusted-types-for 'script'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>memwhere</title>\n<style>%s</style>\n</head>\n<body>\n%s"
		"<script id=\"data\" type=\"application/json\">",
		style_hash, script_hash, page_style, page_body);
	append_inert(out, data);
	g_string_append_printf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", script);
}

const struct view html_view = {"html", render};
