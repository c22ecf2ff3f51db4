#include "attrib/dwarf/signature.h"

#include <inttypes.h>

#include "attrib/dwarf/debug_info.h"
#include "attrib/dwarf/types.h"
#include "common/patterns.h"

/* Bounds the work on cyclic DWARF, and on types that grow exponentially. */
#define MAX_TYPE_COUNT 4096

struct printer {
	struct die *own_scope; /* that types omit now; may be nullptr */
	GPtrArray *parameters; /* the template parameters of the function and its classes */
	bool substitutes; /* parameters for their arguments, now */
	unsigned type_count, depth;
};

static const char *format_type(struct printer *printer, struct die *type, const char *declarator);
static const char *format_scoped_name(struct printer *printer, struct die *die);

static bool is_class(const struct die *die)
{
	return die_tag(die) == DW_TAG_class_type || die_tag(die) == DW_TAG_structure_type ||
	       die_tag(die) == DW_TAG_union_type;
}

static bool is_template_parameter(const struct die *die)
{
	return die->tag == DW_TAG_template_type_parameter ||
	       die->tag == DW_TAG_template_value_parameter ||
	       die->tag == DW_TAG_GNU_template_template_param ||
	       die->tag == DW_TAG_GNU_template_parameter_pack;
}

/* The entry with the children: a class may be only declared, or be in a type unit. */
static struct die *find_definition(struct die *die)
{
	if (!is_class(die))
		return die;
	if (die_has(die, DW_AT_signature))
		return die_reference(die, DW_AT_signature) ?: die;
	return die_has(die, DW_AT_declaration) && !die_first_child(die) ? die_definition(die) : die;
}

static struct die *get_scope(struct die *die)
{
	struct die *scope = die_parent(die_declaration(die));

	for (int hops = 0; hops < DIE_MAX_HOPS && die_tag(scope) == DW_TAG_lexical_block; hops++)
		scope = die_parent(scope);
	return is_class(scope) || die_tag(scope) == DW_TAG_namespace ||
			       die_tag(scope) == DW_TAG_subprogram
		       ? scope
		       : nullptr;
}

/* The length of `name` without a final list of template arguments. */
static size_t get_template_name_length(const char *name)
{
	size_t length = strlen(name);
	int depth = 0;

	if (!g_str_has_suffix(name, ">") || g_str_has_suffix(name, "operator<=>"))
		return length;
	for (size_t at = length; at--;) {
		depth += (name[at] == '>') - (name[at] == '<');
		if (!depth)
			return at - (at && name[at - 1] == ' ');
	}
	return length;
}

static const char *get_template_name(struct die *die)
{
	return intern_printf("%.*s", (int)get_template_name_length(die_name(die)), die_name(die));
}

/* Splits the template arguments in an entry's name. */
static GPtrArray *split_arguments(const char *name)
{
	GPtrArray *arguments = g_ptr_array_new();
	const char *start = strchr(name + get_template_name_length(name), '<');
	int depth = 0;

	for (const char *at = start; at && *at; at++) {
		depth += (strchr("<([{", *at) != nullptr) - (strchr(">)]}", *at) != nullptr);
		if ((*at == ',' && depth == 1) || !depth) {
			g_autofree char *text = g_strndup(start + 1, (size_t)(at - start - 1));

			if (*g_strstrip(text))
				g_ptr_array_add(arguments, (void *)intern_text(text));
			if (!depth)
				break;
			start = at;
		}
	}
	return arguments;
}

static void append_item(GString *list, const char *separator, const char *item)
{
	g_string_append_printf(list, "%s%s", list->len ? separator : "", item);
}

static const char *find_parameter_name(const struct printer *printer, struct die *type)
{
	for (guint i = 0; printer->substitutes && type && i < printer->parameters->len; i++) {
		struct die *parameter = printer->parameters->pdata[i];

		if (parameter->tag == DW_TAG_template_type_parameter && *die_name(parameter) &&
		    type_of(parameter) == type)
			return die_name(parameter);
	}
	return nullptr;
}

/* Formats a parameter's argument. `*index` is its position in `texts`, and is advanced. */
static const char *format_argument(struct printer *printer, struct die *parameter,
				   const GPtrArray *texts, guint *index)
{
	if (parameter->tag == DW_TAG_GNU_template_parameter_pack) {
		g_autoptr(GString) list = g_string_new(nullptr);

		die_for_each_child(element, parameter)
		{
			if (element->tag != DW_TAG_GNU_template_parameter_pack)
				append_item(list, ", ",
					    format_argument(printer, element, texts, index));
		}
		return intern_text(list->str);
	}

	const char *text = *index < texts->len ? texts->pdata[*index] : "";
	++*index;
	return parameter->tag == DW_TAG_template_type_parameter
		       ? format_type(printer, type_of(parameter), "")
		       : text;
}

static const char *join_template_name(const char *name, const char *arguments)
{
	return intern_printf("%.*s<%s%s>", (int)get_template_name_length(name), name, arguments,
			     g_str_has_suffix(arguments, ">") ? " " : "");
}

/* Drops the standard library's usual default arguments, which DWARF does not always mark. */
static const char *shorten_name(const char *name, const char *omitted_scope, int depth)
{
	g_autoptr(GPtrArray) texts = split_arguments(name);
	g_autoptr(GString) list = g_string_new(nullptr);

	if (g_str_has_prefix(name, omitted_scope) &&
	    !memchr(name + strlen(omitted_scope), ':', strcspn(name + strlen(omitted_scope), "<")))
		name += strlen(omitted_scope);
	if (!texts->len || depth >= DIE_MAX_HOPS)
		return name;
	while (texts->len > 1 && MATCHES(texts->pdata[texts->len - 1], "std::allocator<*>",
					 "std::char_traits<*>", "std::less<*>", "std::hash<*>",
					 "std::equal_to<*>", "std::default_delete<*>"))
		g_ptr_array_remove_index(texts, texts->len - 1);
	for (guint i = 0; i < texts->len; i++)
		append_item(list, ", ", shorten_name(texts->pdata[i], omitted_scope, depth + 1));
	return join_template_name(name, list->str);
}

/* Without default arguments. A class around the function has its parameters' names. */
static const char *format_class_name(struct printer *printer, struct die *type)
{
	g_autoptr(GPtrArray) texts = split_arguments(die_name(type));
	g_autoptr(GString) list = g_string_new(nullptr);
	guint index = 0;

	if (!texts->len)
		return die_name(type);
	die_for_each_child(parameter, find_definition(type))
	{
		if (!is_template_parameter(parameter))
			continue;

		const char *argument = format_argument(printer, parameter, texts, &index);
		bool is_pack = parameter->tag == DW_TAG_GNU_template_parameter_pack;

		if (printer->substitutes &&
		    g_ptr_array_find(printer->parameters, parameter, nullptr))
			append_item(list, ", ", die_name(parameter));
		else if (*argument && (is_pack || !die_has(parameter, DW_AT_default_value)))
			append_item(list, ", ", argument);
	}
	return shorten_name(index == texts->len ? join_template_name(die_name(type), list->str)
						: die_name(type),
			    printer->own_scope
				    ? intern_printf("%s::", die_qualified_name(printer->own_scope))
				    : "",
			    0);
}

static void append_parameters(struct printer *printer, GString *list, struct die *function,
			      struct die **object_type)
{
	die_for_each_child(child, function)
	{
		struct die *type = type_of(child);

		if (child->tag == DW_TAG_unspecified_parameters)
			append_item(list, ", ", "...");
		if (child->tag == DW_TAG_GNU_formal_parameter_pack && function->tag != child->tag)
			append_parameters(printer, list, child, object_type);
		if (child->tag != DW_TAG_formal_parameter)
			continue;
		/* A parameter's own qualifiers are no part of the function's type. */
		for (int hops = 0; hops < DIE_MAX_HOPS && (die_tag(type) == DW_TAG_const_type ||
							   die_tag(type) == DW_TAG_volatile_type ||
							   die_tag(type) == DW_TAG_restrict_type);
		     hops++)
			type = type_of(type);
		if (!die_has(child, DW_AT_artificial))
			append_item(list, ", ", format_type(printer, type, ""));
		else if (!*object_type)
			*object_type = type_of(type);
	}
}

/* The parameters in parentheses, and a method's qualifiers. */
static const char *format_parameters(struct printer *printer, struct die *function)
{
	g_autoptr(GString) list = g_string_new(nullptr);
	struct die *object_type = nullptr;

	append_parameters(printer, list, function, &object_type);
	return intern_printf("(%s)%s%s%s", list->str,
			     die_tag(object_type) == DW_TAG_const_type ||
					     (die_tag(object_type) == DW_TAG_volatile_type &&
					      die_tag(type_of(object_type)) == DW_TAG_const_type)
				     ? " const"
				     : "",
			     type_is_volatile(object_type) ? " volatile" : "",
			     die_has(function, DW_AT_reference)		 ? " &"
			     : die_has(function, DW_AT_rvalue_reference) ? " &&"
									 : "");
}

static const char *format_own_name(struct printer *printer, struct die *die)
{
	if (die->tag == DW_TAG_subprogram)
		return intern_printf("%s%s", get_template_name(die),
				     format_parameters(printer, die_declaration(die)));
	if (*die_name(die))
		return is_class(die) ? format_class_name(printer, die) : die_name(die);
	return die->tag == DW_TAG_namespace ? "{anonymous}" : "<unnamed>";
}

static const char *format_scope_prefix(struct printer *printer, struct die *die)
{
	struct die *scope = get_scope(die);

	return scope && scope != printer->own_scope
		       ? intern_printf("%s::", format_scoped_name(printer, scope))
		       : "";
}

static const char *format_scoped_name(struct printer *printer, struct die *die)
{
	if (printer->depth >= DIE_MAX_HOPS)
		return "...";
	printer->depth++;

	const char *prefix = format_scope_prefix(printer, die);
	const char *name = intern_printf("%s%s", prefix, format_own_name(printer, die));
	printer->depth--;
	return name;
}

static const char *format_dimensions(struct die *array)
{
	g_autoptr(GString) text = g_string_new(nullptr);

	die_for_each_child(dimension, array)
	{
		if (die_has(dimension, DW_AT_upper_bound))
			g_string_append_printf(text, "[%" PRIu64 "]",
					       die_number(dimension, DW_AT_upper_bound) + 1);
		else if (die_has(dimension, DW_AT_count))
			g_string_append_printf(text, "[%" PRIu64 "]",
					       die_number(dimension, DW_AT_count));
		else
			g_string_append(text, "[]");
	}
	return intern_text(text->str);
}

/* What follows the element or return type: ` (*)[3]`, ` (&)(int)`, ` [3]` or `(int)`. */
static const char *wrap_declarator(const char *declarator, const char *suffix)
{
	if (*declarator && !g_str_has_prefix(declarator, " [") &&
	    !g_str_has_prefix(declarator, " ("))
		return intern_printf(" (%s)%s", declarator + (*declarator == ' '), suffix);
	return intern_printf("%s%s%s", !*declarator && *suffix == '[' ? " " : "", declarator,
			     suffix);
}

static const char *format_qualified(struct printer *printer, struct die *type,
				    const char *qualifier, const char *declarator)
{
	struct die *target = type_of(type);

	if (!find_parameter_name(printer, target) &&
	    (die_tag(target) == DW_TAG_pointer_type || die_tag(target) == DW_TAG_restrict_type ||
	     die_tag(target) == DW_TAG_ptr_to_member_type))
		return format_type(printer, target, intern_printf(" %s%s", qualifier, declarator));

	/* An array's elements repeat its qualifier. */
	const char *text = format_type(printer, target, declarator);
	const char *prefix = intern_printf("%s ", qualifier);
	if (g_str_has_prefix(text, "const ") && type->tag == DW_TAG_volatile_type)
		return intern_printf("const %s%s", prefix, text + strlen("const "));
	return g_str_has_prefix(text, prefix) ? text : intern_printf("%s%s", prefix, text);
}

static const char *format_by_tag(struct printer *printer, struct die *type, const char *declarator)
{
	struct die *target = type_of(type);

	switch (die_tag(type)) {
	case 0:
		return intern_printf("void%s", declarator);
	case DW_TAG_pointer_type:
		return format_type(printer, target, intern_printf("*%s", declarator));
	case DW_TAG_reference_type:
		return format_type(printer, target, intern_printf("&%s", declarator));
	case DW_TAG_rvalue_reference_type:
		return format_type(printer, target, intern_printf("&&%s", declarator));
	case DW_TAG_ptr_to_member_type:
		return format_type(
			printer, target,
			intern_printf(" %s::*%s",
				      format_type(printer,
						  die_reference(type, DW_AT_containing_type), ""),
				      declarator));
	case DW_TAG_const_type:
		return format_qualified(printer, type, "const", declarator);
	case DW_TAG_volatile_type:
		return format_qualified(printer, type, "volatile", declarator);
	case DW_TAG_restrict_type:
		return format_qualified(printer, type, "__restrict__", declarator);
	case DW_TAG_array_type:
		return format_type(printer, target,
				   wrap_declarator(declarator, format_dimensions(type)));
	case DW_TAG_subroutine_type:
		return format_type(printer, target,
				   wrap_declarator(declarator, format_parameters(printer, type)));
	default:
		return intern_printf("%s%s", format_scoped_name(printer, find_definition(type)),
				     declarator);
	}
}

/* `declarator` is what has been printed of the types that are derived from `type`. */
static const char *format_type(struct printer *printer, struct die *type, const char *declarator)
{
	const char *parameter_name = find_parameter_name(printer, type);

	if (parameter_name)
		return intern_printf("%s%s", parameter_name, declarator);
	if (printer->type_count++ >= MAX_TYPE_COUNT || printer->depth >= DIE_MAX_HOPS)
		return "...";
	printer->depth++;

	const char *text = format_by_tag(printer, type, declarator);
	printer->depth--;
	return text;
}

/* The function, and then the classes and functions around it. */
static GPtrArray *list_scopes(struct die *function)
{
	GPtrArray *scopes = g_ptr_array_new();

	for (struct die *scope = die_declaration(function); scope && scopes->len < DIE_MAX_HOPS;
	     scope = get_scope(scope))
		g_ptr_array_add(scopes, find_definition(scope));
	return scopes;
}

bool is_template_instance(struct die *die)
{
	g_autoptr(GPtrArray) scopes = list_scopes(die);

	for (guint i = 0; i < scopes->len; i++) {
		if (get_template_name(scopes->pdata[i]) != die_name(scopes->pdata[i]))
			return true;
	}
	return false;
}

static void append_bindings(struct printer *printer, GString *list, struct die *scope)
{
	g_autoptr(GPtrArray) texts = split_arguments(die_name(scope));
	guint index = 0;

	die_for_each_child(parameter, scope)
	{
		if (!is_template_parameter(parameter))
			continue;

		const char *argument = format_argument(printer, parameter, texts, &index);
		bool is_value = parameter->tag == DW_TAG_template_value_parameter;
		bool is_pack = parameter->tag == DW_TAG_GNU_template_parameter_pack;

		append_item(
			list, "; ",
			intern_printf(is_pack ? "%s%s%s = {%s}" : "%s%s%s = %s",
				      is_value ? format_type(printer, type_of(parameter), "") : "",
				      is_value ? " " : "", die_name(parameter), argument));
	}
}

/* ` [with T = int; int N = 3]` */
static const char *format_bindings(struct printer *printer, const GPtrArray *scopes)
{
	g_autoptr(GString) list = g_string_new(nullptr);

	printer->substitutes = false;
	for (guint i = 0; i < scopes->len; i++)
		append_bindings(printer, list, scopes->pdata[i]);
	return intern_printf(" [with %s]", list->str);
}

/* Constructors, destructors and conversion operators have none. */
static bool has_return_type(struct die *function)
{
	const char *name = get_template_name(function);
	struct die *scope = get_scope(function);

	if (!is_class(scope))
		return true;
	if (g_str_has_prefix(name, "operator "))
		return g_str_has_prefix(name, "operator new") ||
		       g_str_has_prefix(name, "operator delete");
	return *name != '~' && name != get_template_name(find_definition(scope));
}

static const char *get_specifier(struct die *function)
{
	/* The variant of a destructor that has its body is never called virtually. */
	if (die_number(function, DW_AT_virtuality))
		return g_str_has_suffix(die_string(function, DW_AT_linkage_name) ?: "", "D2Ev")
			       ? ""
			       : "virtual ";
	die_for_each_child(child, die_declaration(function))
	{
		if (child->tag == DW_TAG_formal_parameter && die_has(child, DW_AT_artificial))
			return "";
	}
	return is_class(get_scope(function)) ? "static " : "";
}

const char *format_signature(struct die *function, struct signature_style style)
{
	g_autoptr(GPtrArray) scopes = list_scopes(function);
	g_autoptr(GPtrArray) parameters = g_ptr_array_new();
	struct printer printer = {.parameters = parameters,
				  .substitutes = !style.has_concrete_types};
	struct die *declaration = die_declaration(function);

	for (guint i = 0; i < scopes->len; i++) {
		die_for_each_child(child, scopes->pdata[i])
		{
			if (is_template_parameter(child))
				g_ptr_array_add(parameters, child);
		}
	}

	const char *prefix = format_scope_prefix(&printer, declaration);
	const char *return_type =
		has_return_type(declaration)
			? intern_printf("%s ", format_type(&printer, type_of(declaration), ""))
			: "";
	printer.own_scope = style.omits_own_scope ? get_scope(declaration) : nullptr;

	const char *name = format_own_name(&printer, declaration);
	return intern_printf("%s%s%s%s%s", get_specifier(function), return_type, prefix, name,
			     parameters->len && !style.has_concrete_types
				     ? format_bindings(&printer, scopes)
				     : "");
}
