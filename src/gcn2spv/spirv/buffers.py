"""Declares memory that is an array of dwords, and points into it."""

from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import BUFFER, SHARED, Resource
from gcn2spv.ir.types import UINT
from gcn2spv.spirv import capabilities
from gcn2spv.spirv import module as spirv
from gcn2spv.spirv.code import Code


def resource_of(node: Node) -> Resource:
    place = node.place
    assert isinstance(place, Resource)
    return place


def declare_binding(code: Code, resource: Resource, storage: int, type_id: int) -> int:
    """A variable at a resource's binding, an array of `type_id` if the binding is one."""
    module, binding = code.module, resource.binding
    assert binding is not None
    if binding.count > 1:
        type_id = module.array(type_id, binding.count)
    variable = module.variable(storage, type_id, binding.name)
    module.decorate(variable, spirv.DESCRIPTOR_SET, binding.set)
    module.decorate(variable, spirv.BINDING, binding.binding)
    if binding.descriptor_type.startswith("storage"):
        if not resource.writes:
            module.decorate(variable, spirv.NON_WRITABLE)
        elif not resource.reads:
            module.decorate(variable, spirv.NON_READABLE)
        if resource.coherent:
            module.decorate(variable, spirv.COHERENT)
        if resource.aliased:
            module.decorate(variable, spirv.ALIASED)
        if resource.writes and code.stage != "cs":
            module.need_feature("fragmentStoresAndAtomics" if code.stage == "ps" else "vertexPipelineStoresAndAtomics")
    return variable


def array_block(code: Code, element: int, stride: int) -> int:
    """The type of a storage buffer that is one array."""
    key = f"block of {element}"
    block = code.cached.get(key, 0)
    if block == 0:
        module = code.module
        array = module.new_type(29, [module.type(element)])
        module.decorate(array, spirv.ARRAY_STRIDE, stride)
        block = code.cached[key] = module.new_type(30, [array])
        module.decorate(block, spirv.BLOCK)
        module.decorate_member(block, 0, spirv.OFFSET, 0)
    return block


def dword_pointer(code: Code, resource: Resource, index: int, element: Node) -> int:
    """`index` is an id. `element` picks from a descriptor array, or is NONE."""
    module = code.module
    if resource.kind != BUFFER:
        storage = spirv.WORKGROUP if resource.kind == SHARED else spirv.PRIVATE
        if resource.variable == 0:
            resource.variable = module.variable(
                storage, module.array(module.type(UINT), resource.dwords), resource.name
            )
        return code.chain(storage, UINT, [resource.variable, index])
    if resource.variable == 0:
        resource.variable = declare_binding(code, resource, spirv.STORAGE_BUFFER, array_block(code, UINT, 4))
    if element is NONE:
        return code.chain(spirv.STORAGE_BUFFER, UINT, [resource.variable, module.uint(0), index])
    module.need(capabilities.NON_UNIFORM)
    module.need(capabilities.STORAGE_BUFFER_NON_UNIFORM)
    pointer = code.chain(spirv.STORAGE_BUFFER, UINT, [resource.variable, code.uint(element), module.uint(0), index])
    module.decorate(pointer, spirv.NON_UNIFORM)
    return pointer
