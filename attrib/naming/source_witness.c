#include "attrib/naming/source_witness.h"

#include "attrib/naming/fortran_statement.h"
#include "profile/format.h"

/* Lines that a statement may reach on either side, and that are searched for a return. */
#define STATEMENT_LINES 40
#define FUNCTION_LINES 400

static const char *text_from(struct source_cache *sources, const struct site *site,
			     const struct position *position, uint32_t line)
{
	return source_cache_text(sources, position->file, line, binary_file(site->program->binary));
}

/* A copy of the source has no time to go by, but an edit mostly moves the declarations. */
static bool is_declared_where_said(struct source_cache *sources, const struct site *site,
				   const struct position *position, struct die *variable)
{
	uint32_t line = (uint32_t)die_number(variable, DW_AT_decl_line);
	const char *text = text_from(sources, site, position, line);

	if (!line || line > position->line || die_has(variable, DW_AT_artificial) ||
	    die_is_fortran(variable))
		return true;

	g_autoptr(GArray) tokens = tokens_of_c(text ? text : "", line, line);
	for (guint i = 0; i < tokens->len; i++) {
		if (g_array_index(tokens, struct token, i).text == die_name(variable))
			return true;
	}
	return false;
}

static struct die *declared_in(struct die *scope, const char *name)
{
	/* An instance of an inlined function may leave out what it has optimised away. */
	for (int hops = 0; scope && hops < 2; hops++, scope = die_origin(scope)) {
		die_for_each_child(child, scope)
		{
			if ((child->tag == DW_TAG_variable ||
			     child->tag == DW_TAG_formal_parameter) &&
			    die_name(child) == name && !die_has(child, DW_AT_declaration))
				return child;
		}
	}
	return nullptr;
}

static struct expression local_called(const struct site *site, const char *name)
{
	for (guint scope = site->scopes->len; scope-- > 0;) {
		struct die *die = site->scopes->pdata[scope];
		struct die *variable = site_level_of(site, scope) == site->level
					       ? declared_in(die, name)
					       : nullptr;

		if (variable)
			return expression_of_local(variable, die, site->level);
	}
	return (struct expression){};
}

static void follow_reference(struct expression *expression)
{
	if (type_is_reference(expression->type))
		expression->type = type_target(expression->type);
}

/* With `may_guess`, any other name is a member, if the class is not described. */
static struct expression variable_called(const struct site *site, const char *name, bool may_guess)
{
	struct expression found = local_called(site, name);

	if (found.kind)
		return found;
	found = local_called(site, intern_text("this"));

	struct die *class = type_plain(type_target(found.type)), *member = type_member(class, name);
	struct die *global =
		member ? nullptr
		       : static_variable_called(site->program->statics, name, site->address);

	/* What a lambda has captured is a variable of the function around it. */
	if (member && !*die_name(class))
		return expression_of(member, ROOT_LOCAL, site->level);
	if (member || (!global && may_guess && die_has(class, DW_AT_declaration))) {
		expression_append(&found, intern_printf("*.%s", name));
		found.type = type_of(member);
		return found;
	}
	found = expression_of(global, global ? ROOT_GLOBAL : ROOT_NONE, 0);
	found.root = die_qualified_name(global);
	return found;
}

static bool is_variable(const void *site, const char *name)
{
	return variable_called(site, name, false).kind != ROOT_NONE;
}

/* False if the type has no such member, as when the text is not that of this build. */
static bool take_steps(struct expression *expression, const char *steps)
{
	for (const char *at = steps; *at;) {
		size_t length = 1 + (*at == '.' ? strcspn(at + 1, "*[.&") : 0);
		const char *step = intern_printf("%.*s", (int)length, at);

		follow_reference(expression);
		/* Fortran follows a pointer without saying so. */
		while (*at == '.' &&
		       (type_is_pointer(expression->type) ||
			type_member(expression->type, intern_text("_data"))) &&
		       die_is_fortran(expression->variable)) {
			if (type_is_pointer(expression->type))
				expression_append(expression, "*");
			expression->type = type_is_pointer(expression->type)
						   ? type_target(expression->type)
						   : type_of(type_member(expression->type,
									 intern_text("_data")));
		}

		struct die *outer = expression->type;
		expression_append(expression, step);
		if (*at == '.') {
			expression->type = type_of(type_member(outer, intern_text(step + 1)));
			if (!expression->type && die_first_child(type_plain(outer)))
				return false;
			expression->is_link = type_is_pointer(expression->type) &&
					      types_match(type_target(expression->type), outer);
		} else if (*at != '&') {
			expression->type = element_type_of(outer);
		}
		at += length;
	}
	follow_reference(expression);
	return true;
}

static bool is_on_same_line(const struct site *site, const struct position *position, uint64_t call)
{
	struct debug_info *info = binary_debug_info(site->program->binary);
	g_autoptr(GPtrArray) scopes = debug_info_scopes(info, call);
	struct position positions[INLINE_MAX_DEPTH];

	return g_ptr_array_find(scopes, site_function(site, site->level), nullptr) &&
	       debug_info_positions(info, call, positions) && positions[0].line == position->line;
}

/* The objects are allocated in order, so they can be matched if each has one call. */
static struct written allocated_object(const struct site *site, const struct position *position,
				       const GArray *tokens)
{
	const GArray *handovers = data_flow_handovers(site->function->flow);
	g_autoptr(GArray) objects = fortran_allocated(tokens);
	guint count = 0, before = 0;

	for (guint i = 0; objects->len && i < handovers->len; i++) {
		const struct handover *call = &g_array_index(handovers, struct handover, i);

		if (call->kind != HANDOVER_CALL || !g_str_has_suffix(call->callee, "alloc") ||
		    !is_on_same_line(site, position, call->instruction))
			continue;
		if (terms_equal(data_flow_result(site->function->flow, call->instruction),
				data_flow_result(site->function->flow, site->address)))
			before = count;
		count++;
	}
	return count && count == objects->len ? g_array_index(objects, struct written, before)
					      : (struct written){};
}

static struct written read_fortran_call(struct source_cache *sources, const struct site *site,
					const struct position *position,
					const struct subject *subject)
{
	g_autofree char *statement = source_cache_statement(sources, position->file, position->line,
							    binary_file(site->program->binary));
	g_autoptr(GArray) tokens = tokens_of_fortran(statement ? statement : "");

	return subject->kind == SUBJECT_RESULT ? allocated_object(site, position, tokens)
					       : fortran_argument(tokens, subject->index);
}

static struct written read_c_call(struct source_cache *sources, const struct site *site,
				  const struct position *position, const struct subject *subject)
{
	uint32_t first_line = position->line - MIN(position->line - 1, STATEMENT_LINES);
	const char *text = text_from(sources, site, position, first_line);

	if (!text)
		return (struct written){};

	g_autoptr(GArray) tokens = tokens_of_c(text, first_line, position->line + STATEMENT_LINES);
	struct c_call call = {.tokens = tokens,
			      .line = position->line,
			      .column = position->column,
			      .callee = subject->callee,
			      .is_variable = is_variable,
			      .context = site};

	if (subject->kind == SUBJECT_ARGUMENT)
		return c_call_argument(&call, subject->index);
	return subject->kind == SUBJECT_OBJECT ? c_call_object(&call) : c_call_destination(&call);
}

static struct expression checked(struct source_cache *sources, const struct site *site,
				 const struct position *position, struct written written)
{
	if (!written.root)
		return (struct expression){};

	struct expression found =
		strcmp(written.root, "return") == 0
			? expression_of(site_function(site, site->level), ROOT_RESULT, site->level)
			: variable_called(site, written.root, true);
	if (!found.kind || !take_steps(&found, written.steps) ||
	    ((found.kind == ROOT_LOCAL || found.kind == ROOT_PARAMETER) &&
	     !is_declared_where_said(sources, site, position, found.variable)))
		return (struct expression){};
	return found;
}

struct expression source_witness_ask(struct source_cache *sources, const struct site *site,
				     const struct position *position, const struct subject *subject)
{
	struct die *function = site_function(site, site->level);

	if (!function)
		return (struct expression){};

	struct written written = die_is_fortran(function)
					 ? read_fortran_call(sources, site, position, subject)
					 : read_c_call(sources, site, position, subject);
	struct expression found = checked(sources, site, position, written);
	if (found.kind && subject->kind == SUBJECT_ARGUMENT && subject->is_by_reference)
		expression_append(&found, "&");
	return found;
}

/* nullptr without the source. */
static GArray *rest_of_function(struct source_cache *sources, const struct site *site,
				const struct position *position, uint32_t lines)
{
	const char *text = die_is_fortran(site_function(site, site->level))
				   ? nullptr
				   : text_from(sources, site, position, position->line);

	return text ? tokens_of_c(text, position->line, position->line + lines) : nullptr;
}

struct expression source_witness_heir(struct source_cache *sources, const struct site *site,
				      const struct position *position,
				      const struct expression *local, bool is_regrown)
{
	g_autoptr(GArray) tokens = rest_of_function(sources, site, position, STATEMENT_LINES);
	struct expression heir =
		checked(sources, site, position,
			tokens ? c_next_holder(tokens, local->root) : (struct written){});
	bool outlives = heir.kind && (is_regrown || heir.kind == ROOT_GLOBAL || *heir.steps ||
				      die_parent(heir.variable) != die_parent(local->variable));

	return outlives && !heir.is_link && !strchr(heir.steps, '[') &&
			       !type_is_volatile(heir.type) && type_target(heir.type)
		       ? heir
		       : (struct expression){};
}

enum verdict source_witness_returns(struct source_cache *sources, const struct site *site,
				    const struct position *position, const char *variables)
{
	g_autoptr(GArray) tokens = rest_of_function(sources, site, position, FUNCTION_LINES);

	if (!tokens)
		return VERDICT_UNKNOWN;
	return c_function_returns(tokens, variables) ? VERDICT_YES : VERDICT_NO;
}
