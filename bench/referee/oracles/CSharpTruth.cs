// Call-site truth for C# sources, from Roslyn's semantic model.
//
// Usage: csharp_truth.sh DOTNET_ROOT CORPUS_DIR [PREPROCESSOR_SYMBOL...] | gzip -n > truth/NAME.tsv.gz
//
// All the sources are one compilation, against the SDK's own libraries and with its implicit usings.
// `new T()` and an attribute target the chosen constructor, or the class when none is written; a
// bare `new()`, `: base()` and `: this()` go by their type's name. Invoking a delegate is "unknown",
// and so is a call that does not compile. Property reads, indexers and operators are not sites, and
// code that the preprocessor skips has none.
using System;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

const string Out = "out\t\t\t", Unknown = "unknown\t\t\t";
string[] implicitUsings = ["", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks"];

var (libraries, root) = (args[0], args[1]);
var options = new CSharpParseOptions(LanguageVersion.Preview, preprocessorSymbols: args[2..]);
var trees = Directory.EnumerateFiles(root, "*.cs", SearchOption.AllDirectories)
    .Order(StringComparer.Ordinal)
    .Select(path => CSharpSyntaxTree.ParseText(File.ReadAllText(path), options, Path.GetRelativePath(root, path)))
    .ToList();
var usings = string.Concat(implicitUsings.Select(name => $"global using System{name};"));
var compilation = CSharpCompilation.Create(
    "corpus",
    [.. trees, CSharpSyntaxTree.ParseText(usings, options)],
    Directory.EnumerateFiles(libraries, "*.dll").Select(path => MetadataReference.CreateFromFile(path)),
    new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, allowUnsafe: true));

Console.WriteLine("path\tline\tname\tverdict\ttarget_path\ttarget_line\ttarget_name\tshape");
foreach (var tree in trees)
{
    var model = compilation.GetSemanticModel(tree);
    foreach (var node in tree.GetRoot().DescendantNodes())
    {
        var (name, shape) = Site(node, model);
        if (shape is null) continue;
        var method = model.GetSymbolInfo(node).Symbol as IMethodSymbol;
        var text = shape == "new" ? method?.ContainingType.Name ?? name.ValueText : name.ValueText;
        Console.WriteLine($"{Place(name.GetLocation())}\t{text}\t{Target(method)}\t{shape}");
    }
}

static (SyntaxToken Name, string Shape) Site(SyntaxNode node, SemanticModel model) => node switch
{
    ObjectCreationExpressionSyntax { Type: NameSyntax type } => (LastName(type), "new"),
    ImplicitObjectCreationExpressionSyntax creation => (creation.NewKeyword, "new"),
    ConstructorInitializerSyntax chained => (chained.ThisOrBaseKeyword, "new"),
    PrimaryConstructorBaseTypeSyntax { Type: NameSyntax type } => (LastName(type), "new"),
    AttributeSyntax attribute => (LastName(attribute.Name), "new"),
    InvocationExpressionSyntax call => call.Expression switch
    {
        SimpleNameSyntax { Identifier.Text: not "nameof" } name => (name.Identifier, "bare"),
        MemberBindingExpressionSyntax access => (access.Name.Identifier, "member"),
        MemberAccessExpressionSyntax access => (access.Name.Identifier, access.Expression switch
        {
            ThisExpressionSyntax => "self",
            BaseExpressionSyntax => "super",
            var owner when model.GetSymbolInfo(owner).Symbol is ITypeSymbol => "static",
            _ => "member",
        }),
        _ => default,
    },
    _ => default,
};

static SyntaxToken LastName(NameSyntax name) => name switch
{
    QualifiedNameSyntax qualified => qualified.Right.Identifier,
    AliasQualifiedNameSyntax qualified => qualified.Name.Identifier,
    _ => ((SimpleNameSyntax)name).Identifier,
};

static string Place(Location at) => $"{at.SourceTree.FilePath}\t{at.GetLineSpan().StartLinePosition.Line + 1}";

// The verdict and the three target columns.
static string Target(IMethodSymbol method)
{
    if (method is null || method.MethodKind == MethodKind.DelegateInvoke) return Unknown;
    var isConstructor = method.MethodKind == MethodKind.Constructor;
    if (method.Locations.FirstOrDefault(place => place.IsInSource) is not { } at) return Out;
    if (method.IsImplicitlyDeclared && !isConstructor) return Unknown;
    return $"in\t{Place(at)}\t{(isConstructor ? method.ContainingType.Name : method.Name)}";
}
