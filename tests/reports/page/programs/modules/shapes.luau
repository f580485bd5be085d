local shapes = {}

function shapes.widthOf(shape)
    return shape.width -- polymorphic
end

return shapes
