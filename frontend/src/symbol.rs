//! Interned spellings. Punctuators and keywords have fixed numbers, so the parser matches on them.

use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

macro_rules! symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($name),* }
        pub mod sym {
            $(pub const $name: super::Symbol = super::Symbol(super::Number::$name as u32);)*
        }
        const FIXED: &[(Symbol, &str)] = &[$((sym::$name, $text)),*];
    };
}

symbols! {
    EMPTY ""
    LPAREN "(" RPAREN ")" LBRACKET "[" RBRACKET "]" LBRACE "{" RBRACE "}" DOT "." ARROW "->" ELLIPSIS "..."
    INCREMENT "++" DECREMENT "--" AMP "&" STAR "*" PLUS "+" MINUS "-" TILDE "~" BANG "!" SLASH "/"
    PERCENT "%" SHL "<<" SHR ">>" LT "<" GT ">" LE "<=" GE ">=" EQ "==" NE "!=" CARET "^" PIPE "|"
    AND "&&" OR "||" QUESTION "?" COLON ":" SEMICOLON ";" COMMA "," HASH "#" PASTE "##" ASSIGN "="
    MUL_ASSIGN "*=" DIV_ASSIGN "/=" REM_ASSIGN "%=" ADD_ASSIGN "+=" SUB_ASSIGN "-=" SHL_ASSIGN "<<="
    SHR_ASSIGN ">>=" AND_ASSIGN "&=" XOR_ASSIGN "^=" OR_ASSIGN "|="

    // Keywords that begin a declaration, from TYPEDEF to ATTRIBUTE.
    TYPEDEF "typedef" EXTERN "extern" STATIC "static" AUTO "auto" REGISTER "register" INLINE "inline"
    NORETURN "_Noreturn" KERNEL "__kernel" CONST "const" VOLATILE "volatile" RESTRICT "restrict"
    GLOBAL "__global" LOCAL "__local" CONSTANT "__constant" PRIVATE "__private" GENERIC "__generic"
    READ_ONLY "__read_only" WRITE_ONLY "__write_only" READ_WRITE "__read_write" PIPE_TYPE "__pipe" VOID "void" BOOL "bool"
    CHAR "char" SHORT "short" INT "int" LONG "long" HALF "half" FLOAT "float" DOUBLE "double"
    SIGNED "signed" UNSIGNED "unsigned" STRUCT "struct" UNION "union" ENUM "enum" TYPEOF "__typeof__"
    AUTO_TYPE "__auto_type" IGNORED_QUALIFIER "_Nullable" ALIGNAS "_Alignas" ATTRIBUTE "__attribute__"

    // The other keywords, up to ASM.
    IF "if" ELSE "else" WHILE "while" DO "do" FOR "for" SWITCH "switch" CASE "case" DEFAULT "default"
    BREAK "break" CONTINUE "continue" GOTO "goto" RETURN "return" SIZEOF "sizeof" ALIGNOF "_Alignof"
    VEC_STEP "vec_step" TRUE "true" FALSE "false" STATIC_ASSERT "_Static_assert" SELECTION "_Generic"
    EXTENSION "__extension__" FUNC "__func__" OFFSETOF "__builtin_offsetof" ASTYPE "__builtin_astype"
    BIT_CAST "__builtin_bit_cast" CONVERT_VECTOR "__builtin_convertvector"
    TYPES_COMPATIBLE "__builtin_types_compatible_p" LABEL "__label__" ASM "__asm__"

    DEFINED "defined" VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__" PRAGMA "_Pragma" ZERO "0" ONE "1"
}

/// Other spellings of keywords.
pub const ALIASES: &[(&str, Symbol)] = &[
    ("kernel", sym::KERNEL),
    ("global", sym::GLOBAL),
    ("local", sym::LOCAL),
    ("constant", sym::CONSTANT),
    ("private", sym::PRIVATE),
    ("read_only", sym::READ_ONLY),
    ("write_only", sym::WRITE_ONLY),
    ("read_write", sym::READ_WRITE),
    ("_Bool", sym::BOOL),
    ("__const", sym::CONST),
    ("__const__", sym::CONST),
    ("__volatile", sym::VOLATILE),
    ("__volatile__", sym::VOLATILE),
    ("__restrict", sym::RESTRICT),
    ("__restrict__", sym::RESTRICT),
    ("__inline", sym::INLINE),
    ("__inline__", sym::INLINE),
    ("__signed", sym::SIGNED),
    ("__signed__", sym::SIGNED),
    ("__typeof", sym::TYPEOF),
    ("__attribute", sym::ATTRIBUTE),
    ("__alignof", sym::ALIGNOF),
    ("__alignof__", sym::ALIGNOF),
    ("__FUNCTION__", sym::FUNC),
    ("__PRETTY_FUNCTION__", sym::FUNC),
    ("__asm", sym::ASM),
    ("_Float16", sym::HALF),
    ("__fp16", sym::HALF),
    ("_Nonnull", sym::IGNORED_QUALIFIER),
    ("__cdecl", sym::IGNORED_QUALIFIER),
    ("_Null_unspecified", sym::IGNORED_QUALIFIER),
];

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_keyword(self) -> bool {
        (sym::TYPEDEF..=sym::ASM).contains(&self)
    }

    pub fn begins_declaration(self) -> bool {
        (sym::TYPEDEF..=sym::ATTRIBUTE).contains(&self)
    }
}

pub struct Symbols {
    numbers: FxHashMap<Rc<[u8]>, Symbol>,
    texts: Vec<Rc<[u8]>>,
}

impl Symbols {
    pub fn new() -> Self {
        let numbers = FxHashMap::with_capacity_and_hasher(1024, Default::default());
        let mut symbols = Self {
            numbers,
            texts: Vec::with_capacity(1024),
        };
        for (fixed, text) in FIXED {
            let symbol = symbols.intern(text.as_bytes());
            debug_assert_eq!(symbol, *fixed);
        }
        symbols
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        if let Some(&symbol) = self.numbers.get(text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
        let text: Rc<[u8]> = text.into();
        self.texts.push(text.clone());
        self.numbers.insert(text, symbol);
        symbol
    }

    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.texts[symbol.index()]
    }

    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }
}
