//! Writes the C# that receives Rust's requests, and the C# that asks Rust for services.

use super::description::{DescribedEnum, DescribedRequest, RequestGroup};
use super::names::{camel_case, pascal_case};
use super::writer::{INLINE, ProtocolWriter};

impl DescribedRequest {
    fn name(&self) -> &'static str {
        self.arguments.name
    }

    /// A request with no fields has no struct, since an empty one has a size in C# and none in Rust.
    fn struct_name(&self) -> Option<String> {
        (!self.arguments.fields.is_empty()).then(|| format!("{}Request", self.name()))
    }
}

impl ProtocolWriter {
    /// Each group gets half of a class, whose other half has the handlers and is written by hand.
    pub fn core_requests(&mut self, groups: &[RequestGroup]) {
        self.request_types("CoreRequestKind", groups);
        for group in groups {
            self.open(&format!("static unsafe partial class {}", group.class));
            self.handles_method(group);
            self.dispatch_method(group);
            self.close();
        }
    }

    /// Each group gets a class with one method for each request.
    pub fn service_requests(&mut self, groups: &[RequestGroup]) {
        self.request_types("ServiceKind", groups);
        for group in groups {
            self.open(&format!("static unsafe class {}", group.class));
            for request in &group.requests {
                self.service_method(request);
            }
            self.close();
        }
    }

    /// The enum that numbers the requests, and the struct of each.
    fn request_types(&mut self, kind_enum: &'static str, groups: &[RequestGroup]) {
        let requests: Vec<_> = groups.iter().flat_map(|group| &group.requests).collect();
        let members = requests.iter().map(|request| request.name()).collect();
        self.enums(&[DescribedEnum { name: kind_enum, members }]);

        for request in requests {
            if let Some(name) = request.struct_name() {
                self.structure(&name, &request.arguments);
            }
        }
    }

    /// A group's kinds are consecutive, so one unsigned comparison tells whether a kind is among them.
    fn handles_method(&mut self, group: &RequestGroup) {
        let first = group.requests[0].name();
        let count = group.requests.len();
        self.line(INLINE);
        self.line(&format!(
            "internal static bool Handles(CoreRequestKind kind) => (uint)(kind - CoreRequestKind.{first}) < {count};"
        ));
    }

    fn dispatch_method(&mut self, group: &RequestGroup) {
        self.open("internal static void Dispatch(CoreRequestKind kind, void* request, void* reply)");
        self.open("switch (kind)");
        for request in &group.requests {
            let mut arguments = Vec::new();
            if let Some(struct_name) = request.struct_name() {
                arguments.push(format!("({struct_name}*)request"));
            }
            if let Some(reply) = request.reply {
                let reply = self.types.translate(reply);
                arguments.push(format!("out *({reply}*)reply"));
            }
            let name = request.name();
            self.line(&format!("case CoreRequestKind.{name}: {name}({}); break;", arguments.join(", ")));
        }
        self.close();
        self.close();
    }

    fn service_method(&mut self, request: &DescribedRequest) {
        let name = request.name();
        let reply_type = request.reply.map(|reply| self.types.translate(reply));
        let mut parameters = Vec::new();
        for field in &request.arguments.fields {
            let ty = self.types.translate(field.ty);
            parameters.push(format!("{ty} {}", camel_case(field.name)));
        }

        self.comment(request.arguments.doc);
        // Inlined, its locals would be filled with zeros at each call of its caller, which may seldom need it.
        self.line("[MethodImpl(MethodImplOptions.NoInlining)]");
        let result_type = reply_type.as_deref().unwrap_or("void");
        self.open(&format!("internal static {result_type} {name}({})", parameters.join(", ")));

        let mut request_address = "null";
        if let Some(struct_name) = request.struct_name() {
            self.line(&format!("{struct_name} request;"));
            for field in &request.arguments.fields {
                self.line(&format!("request.{} = {};", pascal_case(field.name), camel_case(field.name)));
            }
            request_address = "&request";
        }

        if reply_type.is_some() {
            self.line(&format!("{result_type} reply;"));
            self.line(&format!("Engine.Request(ServiceKind.{name}, {request_address}, &reply);"));
            self.line("return reply;");
        } else {
            self.line(&format!("Engine.Request(ServiceKind.{name}, {request_address}, null);"));
        }
        self.close();
    }
}
